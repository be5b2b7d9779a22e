-- A game with `gammacorrect`, in which every target holds linear light.

local support = require "support"
local shows = support.shows

local cases = {}

local function targets()
  assert(love.graphics.isGammaCorrect())
  local looks = { support.screenshot }
  for _, settings in ipairs { {}, { msaa = 4 }, { format = "rgba16f" }, { format = "rgba8" } } do
    looks[#looks + 1] = function(draw) return support.picture(draw, love.graphics.newCanvas(64, 64, settings)) end
  end
  return looks
end

function cases.a_sprite_has_the_colour_of_loves_own_rectangle(runtime)
  for _, alpha in ipairs { 1, 0.5 } do
    local instance = support.play(runtime, "return " .. support.square("color = { 1, 0.5, 0.25 }, alpha = " .. alpha))
    for _, look in ipairs(targets()) do
      local shot = look(function()
        love.graphics.setColor(0.5, 0.5, 0.25, alpha)
        love.graphics.rectangle("fill", 0, 0, 8, 8)
        love.graphics.setColor(0.5, 1, 1)
        runtime:draw()
      end)
      shows(shot, 32, 32, { shot:getPixel(4, 4) })
    end
    instance:remove()
  end
end

function cases.a_scene_rule_that_changes_nothing_is_unseen(runtime)
  support.play(runtime, "return " .. support.square("pixel = function(s) return s:scene(1, 0) end"))
  for _, look in ipairs(targets()) do
    local shot = look(function() runtime:draw() end)
    shows(shot, 32, 32, { shot:getPixel(4, 4) })
  end
end

return cases
