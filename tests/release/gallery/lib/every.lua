-- A metronome for `tick`: how many of the times 0, interval, 2 * interval, ... fall in this step.
local SLACK = 1e-6 -- gives a beat on the border of two steps to the later one, however the times round

return function(interval, e, dt)
  if interval <= 0 then return 0 end
  local now = e.time - SLACK
  return math.ceil(now / interval) - math.ceil((now - dt) / interval)
end
