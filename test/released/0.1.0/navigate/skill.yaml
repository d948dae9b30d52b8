format: 1
task: navigate
settings:
  learner: ''
  update: swept
  exploration: 0.4
  max_speed: 0.0
  length: 0.0
  memory: 20000
former_tasks: []
