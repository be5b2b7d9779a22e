-- Saves a screenshot of each effect of the gallery, half a second in. tests/suite/love.rs compares each with `render`.

local support = require "support"

local WIDTH, HEIGHT = 480, 270
local cases = {}

function cases.every_effect_is_drawn_to_the_window()
  love.window.setMode(WIDTH, HEIGHT)
  love.filesystem.createDirectory("gallery")
  for _, name in ipairs(love.filesystem.getDirectoryItems("scripts")) do
    if name:match("%.lua$") then
      local runtime = support.begin { seed = 0 }
      runtime:newEffect("scripts/" .. name):play(WIDTH / 2, HEIGHT / 2, { seed = 0 })
      runtime:update(0)
      for _ = 1, 30 do runtime:update(1 / 60) end
      support.screenshot(function()
        love.graphics.clear(0.2, 0.2, 0.2, 1)
        runtime:draw()
      end):encode("png", "gallery/" .. name .. ".png")
      runtime:release()
    end
  end
end

return cases
