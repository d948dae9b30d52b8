footprint:
  radius: 0.2
limits:
  speed: 0.5
  turn_rate: 1.5
  acceleration: 1.5
  turn_acceleration: 4.0
lidar:
  pose:
  - 0.0
  - 0.0
  - 0.0
  upside_down: false
  beams: 360
  field_of_view: 6.2832
  range_min: 0.1
  range_max: 8.0
topics:
  scan: scan
  odom: odom
  cmd_vel: cmd_vel
  bump: bump
name: generic
