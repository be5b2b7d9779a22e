-- A game with no window, graphics or timer, such as a server.

local support = require "support"

local cases = {}

function cases.effects_play_but_are_not_drawn(runtime)
  assert(not love.graphics and not love.timer)
  support.same(support.probe(runtime, "e.bounds.right")(), 1280)
  support.play(runtime, "return " .. support.square(""))
  assert(runtime:getCount() == 1 and runtime:getStats().drawCalls == 0)
  support.fails("without a window", runtime.draw, runtime)
end

return cases
