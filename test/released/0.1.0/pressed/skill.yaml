format: 1
task: pressed
settings:
  learner: ''
  update: swept
  exploration: 0.4
  max_speed: 0.4
  length: 0.0
  memory: 20000
former_tasks:
- task: obstacle
