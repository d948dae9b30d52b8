# Roomba tag, as the runner: stay away from the robot whose pose comes on `opponent_pose`. See also `tag`.
learner: lookahead
rate: 5                       # decisions a second
discount: 0.95                # for each decision
symmetric: true               # left and right are alike, so experience is mirrored

features:                     # measure: a difference in it that matters
  opponent_bearing: 0.5
  opponent_distance: 0.4
  middle_distance: 0.4
  middle_bearing: 0.5

actions:                      # shares of the robot's limits
  speed: [0, 0.5, 1]
  turn_steps: 9
  hold: 1.6                   # s for which `lookahead` imagines each action

failure:                      # between centres, so that two Roombas do not have to touch
  opponent_distance: {below: 0.55}
survive: true                 # lasting until the time limit is the success
time_limit: 30                # s

rewards:
  terms:                      # for each second
    - {per: pace, reward: 0.3, when: {middle_distance: {below: 1.9}}}
    - {when: {middle_distance: {above: 1.9}}, reward: -0.5}    # corners are traps
    - {when: {opponent_distance: {below: 0.8}}, reward: -0.5}

world: flee                   # where the simulators run it
teacher: flee                 # which coded teacher shows it
