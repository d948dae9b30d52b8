# The paper's first task: reach the end of a corridor. Only the turn rate is learned.
learner: hedger
rate: 4                       # decisions a second
discount: 0.99                # for each decision
symmetric: true               # left and right are alike, so experience is mirrored

features:                     # measure: a difference in it that matters
  corridor_remaining: 4.0
  corridor_offset: 0.5
  corridor_bearing: 0.6

actions:                      # shares of the robot's limits
  speed: 1.0
  slow_by: corridor_offset    # full speed in the middle, a fifth of it at a wall
  turn: 0.667
  turn_steps: 7

length: 8                     # m; the `length` setting or a mark overrides it
success:
  corridor_remaining: {below: 0}
time_limit: 60                # s; stretched for slower robots and longer runs

rewards:
  success: 10
  collision: 0

world: corridor               # where the simulators run it
teacher: corridor             # which coded teacher shows it
