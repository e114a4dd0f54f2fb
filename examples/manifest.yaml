# Paths are relative to this file. Each entry names a flow and that command's arguments.
experiments:
  - {flow: build, plan: "plans/*.md"}

  # One experiment for each sub_N/submission, compared with the expected_result.json beside it:
  # - {name: ported, flow: reformat, bundle: my-bundle, submissions: my-submissions}
