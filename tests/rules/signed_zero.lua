return function(p, n)
  local z = n * 0
  local angle = math.atan2(-z + 0, -1)
  assert(angle > 3 and math.atan2(-z, -1) < -3 and 1 / (z - 0) > 0 and 1 / (0 - z) > 0 and 1 / (-z * 1) < 0)
  return angle
end
