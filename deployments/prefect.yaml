# The flows on a work pool. From the folder that all workers share, under the same path:
#   prefect work-pool create autocodabench --type process
#   prefect --no-prompt deploy --all --prefect-file path/to/this/prefect.yaml
name: autocodabench

definitions:
  cpu: &cpu
    name: cpu
    work_pool: {name: autocodabench, work_queue_name: cpu}
  gpu: &gpu
    name: gpu
    work_pool: {name: autocodabench, work_queue_name: gpu}
    parameters: {gpu: true}

deployments:
  - {<<: *cpu, entrypoint: flows.build.build}
  - {<<: *gpu, entrypoint: flows.build.build}
  - {<<: *cpu, entrypoint: flows.check.check}
  - {<<: *gpu, entrypoint: flows.check.check}
  - {<<: *cpu, entrypoint: flows.score.score}
  - {<<: *gpu, entrypoint: flows.score.score}
  - {<<: *cpu, entrypoint: flows.reformat.reformat}
  - {<<: *gpu, entrypoint: flows.reformat.reformat}
  - {<<: *cpu, entrypoint: flows.approach.approach}
  - {<<: *gpu, entrypoint: flows.approach.approach}
  - {<<: *cpu, entrypoint: flows.search.search}
  - {<<: *gpu, entrypoint: flows.search.search}
  - {<<: *cpu, entrypoint: flows.batch.batch}
