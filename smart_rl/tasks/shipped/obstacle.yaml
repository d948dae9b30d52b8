# The paper's second task: reach a goal past an obstacle, at a fixed speed.
learner: hedger
rate: 4                       # decisions a second
discount: 0.95                # for each decision
symmetric: true               # left and right are alike, so experience is mirrored

features:                     # measure: a difference in it that matters
  goal_distance: 1.0
  goal_bearing: 0.45
  clearance: 0.25
  obstacle_bearing: 0.55

actions:                      # shares of the robot's limits
  speed: 0.6
  turn: 0.667
  turn_steps: 7
  hold: 1.5                   # s for which `lookahead` imagines each action

goal:
  default: [3, 0]             # m ahead and to the left of the start; a goal or a mark overrides it
  radius: 0.25
time_limit: 30                # s; stretched for slower robots and longer trips

rewards:
  success: 1
  collision: -1

world: obstacle               # where the simulators run it
teacher: goal                 # which coded teacher shows it
