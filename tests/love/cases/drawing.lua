-- What effects look like, and what drawing leaves of LÖVE's state.

local support = require "support"
local picture, play, shows, square = support.picture, support.play, support.shows, support.square
local GREY, RED, GREEN, BLUE = support.GREY, support.RED, support.GREEN, support.BLUE

local cases = {}

---@param runtime moonspark.Runtime
local function drawn(runtime) return picture(function() runtime:draw() end) end

function cases.every_blend_has_its_formula(runtime)
  local wanted = {
    alpha = { 0.7, 0.2, 0.2 }, add = { 0.9, 0.4, 0.4 }, multiply = { 0.4, 0.2, 0.2 }, screen = { 0.7, 0.4, 0.4 }, light = { 0.6, 0.4, 0.4 },
  }
  for blend, color in pairs(wanted) do
    local instance = play(runtime, "return " .. square(("color = '#ff0000', alpha = 0.5, blend = '%s'"):format(blend)))
    shows(drawn(runtime), 32, 32, color)
    instance:remove()
  end
end

function cases.loves_own_drawing_keeps_its_order_and_its_state(runtime)
  play(runtime, "return " .. square("color = '#ff0000', glow = 0.01"))
  local image = love.graphics.newImage(support.filled(8, 8, BLUE))
  local swap = love.graphics.newShader "vec4 effect(vec4 color, Image image, vec2 uv, vec2 at) { return Texel(image, uv).rbga; }"
  local shot = picture(function()
    love.graphics.setShader(swap)
    love.graphics.setBlendMode("add")
    love.graphics.setMeshCullMode("front")
    love.graphics.draw(image, 12, 12)
    runtime:draw()
    love.graphics.draw(image, 44, 44)
  end)
  shows(shot, 14, 14, { 0.4, 1, 0.4 })
  shows(shot, 18, 18, RED)
  shows(shot, 46, 46, { 1, 1, 0 })
end

function cases.the_present_colour_tints(runtime)
  play(runtime, "return " .. square("color = '#ffffff'"))
  shows(picture(function()
    love.graphics.setColor(1, 0, 0, 0.5)
    runtime:draw()
  end), 32, 32, { 0.7, 0.2, 0.2 })
end

function cases.sprites_and_strips_are_drawn_by_layer_or_alone(runtime)
  local instance = play(runtime, "return fx.effect { " .. square("color = '#ff0000', scale_y = 0.25, rotation = math.pi / 4")
    .. ", fx.beam { name = 'b', from = { -30, 26 }, to = { 30, 26 }, draw = 'ribbon', texture = 'square', size = 6, color = '#00ff00', layer = 1 } }")
  shows(drawn(runtime), 40, 40, RED)
  shows(drawn(runtime), 40, 24, GREY)
  shows(drawn(runtime), 20, 58, GREEN)
  shows(picture(function() runtime:draw(-math.huge, 0.5) end), 20, 58, GREY)
  local upper = picture(function() runtime:draw(1) end)
  shows(upper, 20, 58, GREEN)
  shows(upper, 40, 40, GREY)
  instance:setDrawnAlone(true)
  shows(drawn(runtime), 40, 40, GREY)
  shows(picture(function() instance:draw() end), 40, 40, RED)
  instance:setVisible(false)
  shows(picture(function() instance:draw() end), 40, 40, GREY)
end

function cases.pixel_rules_read_params_maps_and_strips(runtime)
  runtime:setFile("blue.png", support.filled(2, 2, BLUE):encode("png"):getString())
  play(runtime, [[return fx.effect { params = { green = 0 },
    fx.emitter { burst = 1, lifetime = 99, size = 32, maps = { m = "blue.png" },
      pixel = function(s, p, e) if s.v < 0.5 then return s:sample("m", 0, 0) end return 0, e.params.green, 0 end },
    fx.beam { name = "b", from = { -32, 28 }, to = { 32, 28 }, draw = "ribbon", size = 6, pixel = function(s) return s.u, 0, 0 end } }]],
    { params = { green = 1 } })
  local shot = drawn(runtime)
  shows(shot, 32, 24, BLUE)
  shows(shot, 32, 40, GREEN)
  shows(shot, 48, 60, { 0.75, 0, 0 })
end

function cases.a_scene_rule_reads_far_from_its_own_pixels(runtime)
  play(runtime, "return fx.effect { " .. square("color = '#00ff00'") .. [[,
    fx.emitter { name = "c", burst = 1, lifetime = 99, size = 8, shape = fx.line(-28, -28, -28, -28),
      pixel = function(s) return s:scene(28, 36) end } }]])
  shows(support.screenshot(function() runtime:draw() end), 4, 4, GREEN)
  shows(drawn(runtime), 4, 4, GREEN)
end

function cases.pixel_rules_keep_their_digits_after_a_week(runtime)
  play(runtime, [[local colors = { 0xFF8040FF, 0x80FFFFFF, 0x4080FFC3 }
    local function formula(n, e)
      local t, a = e.params.time, (n + 0.5) / 8
      return math.sin(t * 10 + a) + fx.noise(a + t, t * a) + math.cos(t * a) + t % (1 + a) + fx.hash(t * a, n + t * 100)
        + colors[n % 3 + 1] % 256 + math.ceil(n * 7 / 7) + math.round(-t * a) % 2 + math.floor(math.sqrt(n * n))
    end
    return fx.effect { params = { time = 604800.37 },
      tick = function(e) for n = 0, 7 do e.state[n + 1] = formula(n, e) end end,
      fx.emitter { burst = 1, lifetime = 99, size = 64, attrs = { k = 16777213 }, pixel = function(s, p, e)
        local n = math.floor(8 * s.u)
        return 0, math.abs(formula(n, e) - e.state[n + 1]) < 0.001 and p.k == 16777213 and 1 or 0, 0
      end } }]])
  local shot = drawn(runtime)
  for x = 4, 60, 8 do shows(shot, x, 20, GREEN) end
end

function cases.a_glow_lights_what_is_beside_its_emitter(runtime)
  play(runtime, "return " .. square("color = '#0000ff', glow = 2"))
  local red, _, blue = drawn(runtime):getPixel(8, 32)
  assert(math.abs(red - 0.4) < 0.03 and blue > 0.5, blue)
end

function cases.moving_an_instance_between_two_draws_keeps_the_frame(runtime)
  local instance = play(runtime, "return " .. square("color = '#ff0000', space = 'local'"))
  drawn(runtime)
  instance:setPosition(100, 100)
  shows(drawn(runtime), 32, 32, RED)
  -- The count starts again with each new frame.
  assert(runtime:getDrawCalls() == 2 and runtime:getStats().drawCalls == 2)
  runtime:update(0.05)
  shows(drawn(runtime), 32, 32, GREY)
end

function cases.instances_that_overlap_share_draws_in_emitter_order(runtime)
  local effect = support.load(runtime, "return fx.effect { " .. square("") .. ", fx.emitter { name = 'b', burst = 1, blend = 'add' } }")
  for _ = 1, 5 do effect:play(32, 32) end
  for order, calls in pairs { played = 10, emitter = 2 } do
    runtime:setDrawOrder(order)
    runtime:update(0.05)
    drawn(runtime)
    support.same(runtime:getDrawCalls(), calls)
  end
end

return cases
