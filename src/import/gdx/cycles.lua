-- An emitter plays in cycles, each a delay and then a duration. This takes its cycle on by one step, and returns it.
-- `draw` makes a new cycle, with the values that all the births of the cycle share.
local function advance(cycle, dt, loops, draw)
  local has_emitted = cycle ~= nil and (cycle.has_emitted or cycle.is_emitting)
  if cycle == nil or loops and cycle.time >= cycle.duration then
    cycle = draw()
    cycle.time = -(cycle.delay or 0)
  end
  cycle.has_emitted = has_emitted
  cycle.is_emitting = cycle.time < cycle.duration and cycle.time + dt > 0
  cycle.time = cycle.time + dt
  cycle.progress = math.clamp(cycle.time / cycle.duration, 0, 1)
  return cycle
end
