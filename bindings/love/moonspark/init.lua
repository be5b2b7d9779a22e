-- Moonspark for LÖVE 11. Copy this folder into your game, and put the shared library beside it.

local Runtime = require(... .. ".runtime")

return { newRuntime = Runtime.new }
