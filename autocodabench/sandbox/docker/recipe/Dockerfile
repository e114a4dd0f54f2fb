ARG BASE
FROM $BASE
ENV PATH=/opt/libs/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
# The public base lacks these two; the one made of Debian's packages has them, and is built with no network.
RUN command -v git || (apt-get update && apt-get install -y --no-install-recommends git libgomp1 && rm -r /var/lib/apt/lists)
ARG COMPILER
RUN [ -z "$COMPILER" ] || command -v gcc || (apt-get update && apt-get install -y --no-install-recommends gcc g++ make && rm -r /var/lib/apt/lists)
COPY libs /opt/libs
RUN site=$(python3 -c 'import site; print(site.getsitepackages()[0])') && mkdir -p "$site" \
 && echo 'import site; site.addsitedir("/opt/libs")' > "$site/libs.pth" \
 && (python3 -m compileall -qq -j 0 -x '/tests/' /opt/libs "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" || true) \
 && python3 -c 'import matplotlib.pyplot, pandas, sklearn'
CMD ["python3"]
