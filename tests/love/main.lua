-- The LÖVE binding's cases. tests/suite/love.rs runs each, as `love GAME CASE`.

local moonspark = require "moonspark"

local canvas = love.graphics.newCanvas(64, 64)
local runtime = moonspark.newRuntime { seed = 1 }

local function play(script, options)
  love.filesystem.write("saved.lua", script)
  local instance = runtime:newEffect("saved.lua"):play(32, 32, options)
  runtime:update(0.05)
  return instance
end

local function square(keys)
  return "fx.emitter { burst = 1, lifetime = 99, texture = 'square', size = 32, " .. keys .. " }"
end

local function shows(x, y, wanted, draw)
  canvas:renderTo(function()
    love.graphics.clear(0.4, 0.4, 0.4, 1)
    if draw then draw() else runtime:draw() end
  end)
  local got = { canvas:newImageData():getPixel(x, y) }
  for part = 1, 3 do
    assert(math.abs(got[part] - wanted[part]) < 0.03, table.concat(got, " ") .. " is not " .. table.concat(wanted, " "))
  end
end

local function fails(words, ...)
  local isFine, message = pcall(...)
  assert(not isFine and message:find(words, 1, true), message)
end

local function updateUntil(condition)
  for _ = 1, 3000 do
    runtime:update(0)
    if condition() then return end
    love.timer.sleep(0.02)
  end
  error("it never happened")
end

local GREY, RED, GREEN, BLUE = { 0.4, 0.4, 0.4 }, { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 }
local cases = {}

function cases.every_blend_has_its_formula()
  local wanted = {
    alpha = { 0.7, 0.2, 0.2 }, add = { 0.9, 0.4, 0.4 }, multiply = { 0.4, 0.2, 0.2 }, screen = { 0.7, 0.4, 0.4 }, light = { 0.6, 0.4, 0.4 },
  }
  for blend, color in pairs(wanted) do
    local instance = play("return " .. square(("color = '#ff0000', alpha = 0.5, blend = '%s'"):format(blend)))
    shows(32, 32, color)
    shows(2, 2, BLUE, function()
      runtime:draw()
      assert(love.graphics.getBlendMode() == "alpha" and love.graphics.getShader() == nil)
      love.graphics.setColor(BLUE)
      love.graphics.rectangle("fill", 0, 0, 4, 4)
      love.graphics.setColor(1, 1, 1)
    end)
    instance:remove()
  end
end

function cases.sprites_and_strips_follow_the_transform_and_their_layers()
  local instance = play("return fx.effect { " .. square("color = '#ff0000', scale_y = 0.25, rotation = math.pi / 4")
    .. ", fx.beam { name = 'b', from = { -30, 26 }, to = { 30, 26 }, draw = 'ribbon', texture = 'square', size = 6, color = '#00ff00', layer = 1 } }")
  shows(40, 40, RED)
  shows(40, 24, GREY)
  shows(20, 58, GREEN)
  shows(20, 58, GREY, function() runtime:draw(0, 0) end)
  shows(10, 29, GREEN, function()
    love.graphics.scale(0.5)
    runtime:draw(1)
    love.graphics.origin()
  end)
  instance:setDrawnAlone(true)
  shows(40, 40, GREY)
  shows(40, 40, RED, function() instance:draw() end)
end

function cases.pixel_rules_read_params_maps_strips_and_the_scene()
  local image = love.image.newImageData(2, 2)
  image:mapPixel(function() return 0, 0, 1, 1 end)
  image:encode("png", "blue.png")
  local instance = play([[return fx.effect { params = { green = 0 },
    fx.emitter { burst = 1, lifetime = 99, size = 32, maps = { m = "blue.png" },
      pixel = function(s, p, e) if s.v < 0.5 then return s:sample("m", 0, 0) end return 0, e.params.green, 0 end },
    fx.beam { name = "b", from = { -32, 28 }, to = { 32, 28 }, draw = "ribbon", size = 6, pixel = function(s) return s.u, 0, 0 end },
    fx.emitter { name = "c", burst = 1, lifetime = 99, size = 8, shape = fx.line(-28, -28, -28, -28), layer = 1,
      pixel = function(s) return s:scene(28, 36) end } }]], { params = { green = 1 } })
  shows(32, 24, BLUE)
  shows(32, 40, GREEN)
  shows(48, 60, { 0.75, 0, 0 })
  shows(4, 4, GREEN)
  assert(instance:get("green") == 1)
end

function cases.pixel_rules_keep_their_digits_after_a_week()
  play([[local colors = { 0xFF8040FF, 0x80FFFFFF, 0x4080FFC3 }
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
  for x = 4, 60, 8 do shows(x, 20, GREEN) end
end

function cases.events_signals_and_colliders_reach_both_ways()
  local heard, finished = {}, nil
  function runtime.onSignal(instance, name, args) heard[name] = { instance = instance, args = args } end
  function runtime.onFinish(instance) finished = instance end
  runtime:newCollider("rectangle", { 0, 50, 64, 10, tag = 7 })
  local map = runtime:newCollider("tiles", { 16, 36, 10, rows = { "###" }, tag = 3 })
  map:setTile(2, 1, false)
  runtime:share("wind", { speeds = { 4, 5 } })
  local instance = play([[return fx.effect {
    events = { ping = function(e, args) e:signal("pong", { args.words[2], e.shared.wind.speeds[2] }) end },
    fx.emitter { burst = 1, direction = math.pi / 2, speed = 90, lifetime = 0.5,
      on_collide = function(p, hit, e) e:signal("hit", { tag = hit.tag, y = p.y }) end } }]])
  instance:send("ping", { words = { "a", "b" } })
  runtime:update(0.25)
  assert(heard.pong.instance == instance and heard.pong.args[1] == "b" and heard.pong.args[2] == 5)
  assert(heard.hit.args.tag == 7 and math.abs(heard.hit.args.y - 50) < 1 and runtime:getCount() == 1)
  instance:stop()
  for _ = 1, 3 do runtime:update(0.25) end
  assert(finished == instance and not instance:isActive())
  instance:moveTo(1, 1)
end

function cases.a_save_reloads_and_a_bad_one_is_reported()
  local reloads, message = 0, nil
  function runtime.onReload() reloads = reloads + 1 end
  function runtime.onError(text) message = text end
  love.filesystem.write("keys.lua", "return fx.gradient('#ff0000')")
  play("return " .. square("color = require('./keys')"))
  shows(32, 32, RED)
  love.filesystem.write("keys.lua", "return fx.gradient('#00ff00')")
  updateUntil(function() return reloads == 1 end)
  runtime:update(0.05)
  shows(32, 32, GREEN)
  love.filesystem.write("saved.lua", "\nreturn fx.emitter { rat = 1 }")
  updateUntil(function() return message end)
  assert(message:find("saved.lua:2:", 1, true), message)
  shows(32, 32, GREEN)
end

function cases.mistakes_are_errors_that_name_them()
  fails("none.lua", runtime.newEffect, runtime, "none.lua")
  fails("is not in mods", runtime.newEffect, runtime, "a.lua", "mods")
  fails("'box' is not", runtime.newCollider, runtime, "box", {})
  local instance, cycle = play("return " .. square("")), {}
  cycle.self = cycle
  fails("speed", instance.set, instance, "speed", 1)
  fails("holds itself", instance.send, instance, "a", cycle)
  fails("a function", instance.send, instance, "a", { print })
  runtime:release()
  fails("released", instance.effect.play, instance.effect, 0, 0)
end

function cases.every_effect_of_the_gallery_loads_and_has_shaders_that_link()
  local played = 0
  for _, name in ipairs(love.filesystem.getDirectoryItems("scripts")) do
    if name:match("%.lua$") then
      local effect = runtime:newEffect("scripts/" .. name)
      effect:play(32, 32)
      function runtime.onError(message) error(message) end
      for _ = 1, 10 do
        runtime:update(0.05)
        canvas:renderTo(function() runtime:draw() end)
      end
      effect:release()
      played = played + 1
    end
  end
  assert(played > 20)
end

function love.load(args)
  cases[args[1]]()
  print("passed")
  love.event.quit()
end

function love.errorhandler(message)
  io.stderr:write(debug.traceback(message), "\n")
  os.exit(1)
end
