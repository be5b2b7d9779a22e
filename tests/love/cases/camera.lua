-- The present transform: where effects are drawn, what `e.bounds` is, and what is out of view.

local support = require "support"
local picture, same, shows = support.picture, support.same, support.shows

local BOUNDS = "{ e.bounds.left, e.bounds.top, e.bounds.right, e.bounds.bottom }"
local cases = {}

---@param drawable moonspark.Runtime|moonspark.Instance
---@param transform love.Transform
local function through(drawable, transform)
  return function()
    love.graphics.replaceTransform(transform)
    drawable:draw()
  end
end

---@param x number
---@param y number
local function scrolledTo(x, y) return love.math.newTransform(-x, -y) end

function cases.a_sprite_is_where_love_draws_the_same_rectangle(runtime)
  local effect = support.load(runtime, "return " .. support.square("color = '#ff0000', scale_y = 0.5, filter = 'nearest'"))
  for _, far in ipairs { 0, 100000 } do
    runtime:removeAll()
    effect:play(far + 8, far - 4)
    runtime:update(0.05)
    for _, transform in ipairs {
      love.math.newTransform(30, 20, 0, 1, 1, far, far),
      love.math.newTransform(24, 30, 0.7, 1.5, 0.75, far, far),
      love.math.newTransform(40, 30, 0, -1, 1, far, far, 0.3, 0),
    } do
      for _, look in ipairs { picture, support.screenshot } do
        local shown, wanted = look(through(runtime, transform)), look(function()
          love.graphics.replaceTransform(transform)
          love.graphics.setColor(1, 0, 0)
          love.graphics.rectangle("fill", far - 8, far - 12, 32, 16)
        end)
        local differing = 0
        shown:mapPixel(function(x, y, red, ...)
          if math.abs(red - wanted:getPixel(x, y)) > 0.1 then differing = differing + 1 end
          return red, ...
        end)
        assert(differing < 8, differing)
      end
    end
  end
end

function cases.bounds_are_the_window_and_then_follow_the_camera(runtime)
  local bounds = support.probe(runtime, BOUNDS)
  love.window.setMode(96, 80)
  same(bounds(), { 0, 0, 96, 80 })
  love.window.setMode(64, 64)
  picture(through(runtime, scrolledTo(1000, 200)))
  same(bounds(), { 1000, 200, 1064, 264 })
  support.screenshot(through(runtime, love.math.newTransform(32, 32, math.pi / 2, 2, 4)))
  same(bounds(), { -16, -8, 16, 8 })
  picture(through(runtime, love.math.newTransform(0, 0, 0, 0, 0)))
  same(bounds(), { -16, -8, 16, 8 })
end

function cases.the_first_draw_of_the_runtime_gives_the_bounds(runtime)
  local bounds, instance = support.probe(runtime, BOUNDS)
  bounds()
  picture(through(instance, scrolledTo(50, 0)))
  same(bounds(), { 50, 0, 114, 64 })
  picture(through(instance, scrolledTo(50, 0)))
  picture(through(runtime, scrolledTo(500, 0)))
  picture(through(runtime, scrolledTo(0, 0)))
  same(bounds(), { 500, 0, 564, 64 })
end

function cases.bounds_that_are_given_stay(runtime)
  local own, none = support.probe(runtime, BOUNDS, { bounds = { 1, 2, 3, 4 } }), support.probe(runtime, BOUNDS, { bounds = { 0, 0, 0, 0 } })
  local default = support.probe(runtime, BOUNDS)
  runtime:setBounds(5, 6, 7, 8)
  picture(through(runtime, scrolledTo(500, 0)))
  same({ own(), none(), default() }, { { 1, 2, 3, 4 }, { 0, 0, 0, 0 }, { 5, 6, 7, 8 } })
  runtime:setBounds()
  same(default(), { 5, 6, 7, 8 })
  picture(through(runtime, scrolledTo(500, 0)))
  same({ own(), default() }, { { 1, 2, 3, 4 }, { 500, 0, 564, 64 } })
end

function cases.what_is_out_of_view_takes_no_draw_and_may_pause(runtime)
  local instance = support.play(runtime, "return fx.emitter { rate = 60, lifetime = 0.1 }")
  instance:setPausedOutOfView(10)
  ---@return boolean
  local function isRunningAt(x)
    local before
    for _ = 1, 30 do
      before = instance:getTime()
      runtime:update(0.05)
      picture(through(runtime, scrolledTo(x, 0)))
    end
    return instance:getTime() > before
  end
  assert(not isRunningAt(1000) and runtime:getDrawCalls() == 0)
  assert(isRunningAt(0) and runtime:getDrawCalls() == 1)
  runtime:setView(0, 0, 2000, 64)
  assert(isRunningAt(1000))
  runtime:setView()
  assert(not isRunningAt(1000))
end

function cases.each_camera_of_a_split_screen_sees_its_own_part(runtime)
  local effect = support.load(runtime, "return " .. support.square("color = '#ff0000'"))
  effect:play(32, 32)
  effect:play(1032, 32)
  for _ = 1, 3 do
    runtime:update(0.05)
    shows(picture(through(runtime, scrolledTo(0, 0))), 32, 32, support.RED)
    shows(picture(through(runtime, scrolledTo(1000, 0))), 32, 32, support.RED)
  end
end

function cases.a_world_in_metres_with_y_up()
  local runtime = support.begin { pixelsPerUnit = 16, yUp = true }
  support.load(runtime, "return " .. support.square("color = '#ff0000', scale = 0.5, shape = fx.line(0, -16, 0, -16)")):play(2, 2)
  runtime:update(0.05)
  local shot = picture(through(runtime, love.math.newTransform(0, 64, 0, 16, -16)))
  shows(shot, 32, 16, support.RED)
  shows(shot, 32, 32, support.GREY)
end

return cases
