-- LÖVE on OpenGL 2.1, or on something that is not OpenGL.

local support = require "support"

local cases = {}

function cases.an_old_version_is_named_and_updates_go_on(runtime)
  support.play(runtime, "return " .. support.square(""))
  assert(support.fails("conf.lua", runtime.draw, runtime):find("OpenGL 2.1", 1, true))
  runtime:update(0.05)
  assert(runtime:getCount() == 1 and runtime:getDrawCalls() == 0)
end

function cases.another_renderer_is_named(runtime)
  local real = love.graphics.getRendererInfo
  function love.graphics.getRendererInfo() return "Vulkan", "1.3" end
  local message = select(2, pcall(runtime.draw, runtime))
  love.graphics.getRendererInfo = real
  assert(message:find("Vulkan", 1, true) and message:find('t.graphics.renderers = { "opengl" }', 1, true), message)
end

return cases
