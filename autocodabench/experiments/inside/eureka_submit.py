"""Submit a candidate for grading. The relay reads the flags, so that this starts faster than argparse could."""

import _socket
import os
import sys


def option(flag: str, variable: str) -> str:
    for position, word in enumerate(sys.argv):
        if word.startswith(flag + "=") or (word == flag and position + 1 < len(sys.argv)):
            return word.partition("=")[2] or sys.argv[position + 1]
    return os.environ.get(variable, "")


def main() -> int:
    url, token = (
        option("--submit-url", "EUREKA_SECURE_SUBMIT_URL"),
        option("--submit-token", "EUREKA_SECURE_SUBMIT_TOKEN"),
    )
    inherited = [
        os.environ.get(name, "") for name in ("EUREKA_GPU_LOCK_TOKEN", "EUREKA_METADATA", "EUREKA_EVAL_TIMEOUT_SECONDS")
    ]
    body = os.fsencode("\0".join([os.getcwd(), *inherited, *sys.argv[1:]]))
    host, _, port = url.partition("//")[2].partition("/")[0].partition(":")
    reply = b""
    try:
        link = _socket.socket()
        link.connect((host.encode(), int(port)))
        link.sendall(
            f"POST /submit HTTP/1.0\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        for chunk in iter(lambda: link.recv(1 << 16), b""):
            reply += chunk
    except (OSError, ValueError) as error:
        sys.stderr.write(f"The grading service at {url!r} cannot be reached: {error}\n")
        return 1
    head, _, text = reply.partition(b"\r\n\r\n")
    status = {b"200": 0, b"422": 2}.get(head[9:12], 1)
    (sys.stderr if status else sys.stdout).buffer.write(text + b"\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
