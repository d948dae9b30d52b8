# Reach a goal through clutter, with no map, and stop there. Speed and turn rate are both learned.
learner: lookahead
rate: 5                       # decisions a second
max_rate: 10                  # for fast robots
discount: 0.9                 # for each decision
symmetric: true               # mirror experience, unless some term favours one side

features:                     # measure: a difference in it that matters
  route_bearing: 0.2
  closeness_ahead: 0.35
  closeness_left: 0.35
  pace: 0.5

actions:                      # shares of the robot's limits
  speed: [0, 0.25, 0.5, 0.75, 1]
  turn: 1.0
  turn_steps: 9
  hold: 1.0                   # s for which `lookahead` imagines each action

goal:
  radius: 0.25
  stop: true
time_limit: 60                # s; stretched for slower robots and longer trips

rewards:
  success: 1
  collision: -1
  terms:
    - {progress: route_length, reward: 0.25}    # for each metre of route gained
    # - {when: {left_clearance: {below: 0.3}}, reward: -0.5}    # for each second

world: rooms                  # where the simulators run it
teacher: route                # which coded teacher shows it
