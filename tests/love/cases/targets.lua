-- The window and every kind of canvas, with LÖVE's scissor and stencil.

local support = require "support"
local picture, screenshot, shows = support.picture, support.screenshot, support.shows
local GREY, RED, GREEN = support.GREY, support.RED, support.GREEN

-- A red square from 16, 8 to 32, 24, and under it a square that turns what is 24 higher up from red to green.
local SQUARES = [[return fx.effect {
  fx.emitter { burst = 1, lifetime = 99, texture = "square", size = 16, color = "#ff0000", shape = fx.line(-8, -16, -8, -16) },
  fx.emitter { name = "mirror", burst = 1, lifetime = 99, size = 16, shape = fx.line(-8, 8, -8, 8),
    pixel = function(s) local r, g, b = s:scene(0, -24) return g, r, b end } }]]

local cases = {}

---@param shot love.ImageData
---@param pixelsInUnit number?
local function showsSquares(shot, pixelsInUnit)
  local scale = pixelsInUnit or 1
  shows(shot, 24 * scale, 16 * scale, RED)
  shows(shot, 24 * scale, 40 * scale, GREEN)
  shows(shot, 40 * scale, 16 * scale, GREY)
  shows(shot, 24 * scale, 56 * scale, GREY)
end

---@param runtime moonspark.Runtime
---@return fun() draw
local function squares(runtime)
  support.play(runtime, SQUARES)
  return function() runtime:draw() end
end

function cases.the_window_and_a_canvas_show_the_same_frame(runtime)
  local draw = squares(runtime)
  showsSquares(screenshot(draw))
  showsSquares(picture(draw))
  showsSquares(screenshot(draw))
end

function cases.a_canvas_of_any_format_or_with_msaa(runtime)
  local draw = squares(runtime)
  for _, settings in ipairs { { msaa = 4 }, { format = "rgba16f" }, { format = "rgba16f", msaa = 4 }, { format = "rgb10a2" } } do
    showsSquares(picture(draw, love.graphics.newCanvas(64, 64, settings)))
  end
end

function cases.a_canvas_of_high_dpi(runtime)
  showsSquares(picture(squares(runtime), love.graphics.newCanvas(64, 80, { dpiscale = 2 })), 2)
end

function cases.a_canvas_of_low_resolution(runtime)
  local draw = squares(runtime)
  showsSquares(picture(function()
    love.graphics.scale(0.25)
    draw()
  end, love.graphics.newCanvas(24, 16)), 0.25)
end

function cases.a_mipmap_and_a_canvas_with_its_own_depth(runtime)
  local draw, canvas = squares(runtime), love.graphics.newCanvas(128, 128, { mipmaps = "manual" })
  local depth = love.graphics.newCanvas(128, 128, { format = "depth24stencil8" })
  for mipmap, target in ipairs { { canvas, depthstencil = depth }, { { canvas, mipmap = 2 } } } do
    love.graphics.setCanvas(target)
    love.graphics.clear(0.4, 0.4, 0.4, 1)
    draw()
    love.graphics.setCanvas()
    showsSquares(canvas:newImageData(1, mipmap, 0, 0, 64, 64))
  end
end

function cases.a_clear_canvas_is_drawn_later_as_the_effects_would_have_been(runtime)
  support.play(runtime, [[return fx.effect {
    fx.emitter { burst = 1, lifetime = 99, texture = "square", size = 24, color = "#ff0000", alpha = 0.5, shape = fx.line(-16, 0, -16, 0) },
    fx.emitter { name = "light", burst = 1, lifetime = 99, texture = "square", size = 24, color = "#0040ff", blend = "add", glow = 1,
      shape = fx.line(16, 0, 16, 0) },
    fx.emitter { name = "haze", burst = 1, lifetime = 99, size = 60, pixel = function(s) return s:scene(0, 4) end } }]])
  local layer = love.graphics.newCanvas(64, 64)
  layer:renderTo(function() runtime:draw() end)
  local direct, later = picture(function() runtime:draw() end), picture(function()
    love.graphics.setBlendMode("alpha", "premultiplied")
    love.graphics.draw(layer)
  end)
  for y = 2, 62, 4 do
    for x = 2, 62, 4 do shows(later, x, y, { direct:getPixel(x, y) }) end
  end
end

function cases.the_scissor_and_the_stencil_clip_sprites_and_their_glow(runtime)
  support.play(runtime, "return " .. support.square("color = '#ff0000', glow = 2"))
  local clips = {
    function() love.graphics.setScissor(0, 0, 64, 32) end,
    function()
      love.graphics.stencil(function() love.graphics.rectangle("fill", 0, 0, 64, 32) end)
      love.graphics.setStencilTest("equal", 1)
    end,
  }
  for _, clip in ipairs(clips) do
    for _, look in ipairs { picture, screenshot } do
      local shot = look(function()
        clip()
        runtime:draw()
      end)
      shows(shot, 32, 24, RED)
      shows(shot, 32, 40, GREY)
      assert(shot:getPixel(8, 28) > 0.5)
    end
  end
end

function cases.set_mode_replaces_the_context(runtime)
  local draw = squares(runtime)
  local abandoned = support.begin()
  screenshot(squares(abandoned))
  showsSquares(screenshot(draw))
  for _, settings in ipairs { { msaa = 4 }, { highdpi = true }, {} } do
    love.window.setMode(96, 80, settings)
    showsSquares(screenshot(draw))
  end
  -- Its objects went with the first context, and their names now belong to other objects.
  abandoned:release()
  showsSquares(screenshot(draw))
  love.window.setMode(64, 64)
  showsSquares(picture(draw))
end

return cases
