# Drive 10 m with a wall close on the right, round inner and outer corners.
learner: lookahead
rate: 5                       # decisions a second
discount: 0.9                 # for each decision

features:                     # measure: a difference in it that matters
  right_wall_bearing: 0.3
  right_clearance: 0.12
  front_clearance: 0.2

actions:                      # shares of the robot's limits
  speed: [0, 0.5, 1]
  turn_steps: 9

length: 10                    # m; the `length` setting or a mark overrides it
start:
  right_clearance: {below: 0.7}
success:
  distance_remaining: {below: 0}
failure:                      # the wall is lost
  right_clearance: {above: 0.8}
time_limit: 60                # s; stretched for slower robots and longer runs

rewards:
  terms:                      # for each second at full speed, at the right distance from the wall
    - per: pace
      reward: 0.15
      when: {right_clearance: {above: 0.15, below: 0.45}, right_wall_bearing: {within: 0.9}}

world: alcoves                # where the simulators run it
teacher: wall                 # which coded teacher shows it
