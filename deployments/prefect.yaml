# The flows on a work pool. From the folder that all workers share, under the same path:
#   prefect work-pool create autocodabench --type process
#   prefect --no-prompt deploy --all --prefect-file path/to/this/prefect.yaml
name: autocodabench

# A worker puts its working directory on Python's path. So it starts elsewhere, and each run moves to the shared folder.
build:
  - prefect.deployments.steps.run_shell_script: {id: shared_folder, script: pwd, stream_output: false}
pull:
  - prefect.deployments.steps.set_working_directory: {directory: /}

definitions:
  shared_folder: &shared_folder
    env: {_AUTOCODABENCH_SERVED_FROM: "{{ shared_folder.stdout }}"}
  cpu: &cpu
    name: cpu
    work_pool: {name: autocodabench, work_queue_name: cpu, job_variables: *shared_folder}
  gpu: &gpu
    name: gpu
    work_pool: {name: autocodabench, work_queue_name: gpu, job_variables: *shared_folder}
    parameters: {gpu: true}

deployments:
  - {<<: *cpu, entrypoint: flows.plan.plan}
  - {<<: *cpu, entrypoint: flows.build.build}
  - {<<: *gpu, entrypoint: flows.build.build}
  - {<<: *cpu, entrypoint: flows.check.check}
  - {<<: *gpu, entrypoint: flows.check.check}
  - {<<: *cpu, entrypoint: flows.score.score}
  - {<<: *gpu, entrypoint: flows.score.score}
  - {<<: *cpu, entrypoint: flows.reformat.reformat}
  - {<<: *gpu, entrypoint: flows.reformat.reformat}
  - {<<: *cpu, entrypoint: flows.publish.publish}
  - {<<: *gpu, entrypoint: flows.publish.publish}
  - {<<: *cpu, entrypoint: flows.pull.pull}
  - {<<: *cpu, entrypoint: flows.rank.rank}
  - {<<: *gpu, entrypoint: flows.rank.rank}
  - {<<: *cpu, entrypoint: flows.approach.approach}
  - {<<: *gpu, entrypoint: flows.approach.approach}
  - {<<: *cpu, entrypoint: flows.search.search}
  - {<<: *gpu, entrypoint: flows.search.search}
  - {<<: *cpu, entrypoint: flows.batch.batch}
