# Roomba tag, as the chaser: catch the robot whose pose comes on `opponent_pose`. See also `tag_flee`.
learner: lookahead
rate: 5                       # decisions a second
discount: 0.9                 # for each decision
symmetric: true               # left and right are alike, so experience is mirrored

features:                     # measure: a difference in it that matters
  opponent_bearing: 0.3
  closeness_ahead: 0.3
  closeness_left: 0.3
  pace: 0.6

actions:                      # shares of the robot's limits
  speed: [0, 0.25, 0.5, 0.75, 1]
  turn_steps: 9

success:                      # between centres, so that two Roombas do not have to touch
  opponent_distance: {below: 0.55}
time_limit: 40                # s; stretched for slower robots

rewards:
  terms:                      # for each metre gained
    - {progress: opponent_distance, reward: 0.25}

world: chase                  # where the simulators run it
teacher: chase                # which coded teacher shows it
