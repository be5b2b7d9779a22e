-- A mistake in a call is an error that names it, at the game's own line.

local moonspark = require "moonspark"
local support = require "support"
local fails = support.fails

local SCRIPT = [[return fx.effect { fx.emitter { rate = 1 },
  params = { speed = 1, tint = "#ffffff", fade = fx.gradient("#ffffff", "#000000") } }]]

local cases = {}

function cases.an_error_is_at_the_games_line(runtime)
  local instance = support.play(runtime, SCRIPT)
  for _, mistake in ipairs {
    function() instance:moveTo("left", 0) end,
    function() instance:setTimeScale(99) end,
    function() instance.effect:play(0, 0, { params = { sped = 1 } }) end,
  } do
    local message = fails("", mistake)
    local place = ("cases/mistakes.lua:%d: "):format(debug.getinfo(mistake, "S").linedefined)
    assert(message:sub(1, #place) == place and not message:find(".lua:", #place, true), message)
  end
end

function cases.a_play_that_fails_leaves_nothing_playing(runtime)
  local effect = support.load(runtime, SCRIPT)
  for words, options in pairs {
    sped = { params = { speed = 2, sped = 1 } }, ["a function"] = { params = { speed = print } },
    ["play's bounds"] = { bounds = { 1, 2, 3 } }, ["play's scale"] = { scale = "big" }, time = { time = -1 },
  } do
    fails(words, effect.play, effect, 0, 0, options)
  end
  runtime:update(0.05)
  assert(runtime:getStats().instances == 0 and next(runtime.instances) == nil)
end

function cases.a_misspelt_name_is_answered_with_the_choices(runtime)
  local effect = support.load(runtime, SCRIPT)
  fails("'rotaton' is not an option of play; the choices are bounds, group,", effect.play, effect, 0, 0, { rotaton = 1 })
  fails("stepRate", moonspark.newRuntime, { step_rate = 30 })
  fails("particles", moonspark.newRuntime, { limits = { particle = 30 } })
  fails("group, oneWay, rows, tag", runtime.newCollider, runtime, "circle", { 0, 0, 1, tags = 1 })
  fails("'box' is not", runtime.newCollider, runtime, "box", {})
  fails("emitter, played", runtime.setDrawOrder, runtime, "emitters")
  fails("onFinish", function() runtime.onFinished = print end)
end

function cases.a_zero_is_not_taken_for_the_default()
  fails("stepRate must be from 1 to 10000, not 0", moonspark.newRuntime, { stepRate = 0 })
  fails("pixelsPerUnit", moonspark.newRuntime, { pixelsPerUnit = 0 })
end

function cases.every_method_names_an_argument_of_the_wrong_type(runtime)
  local instance = support.play(runtime, SCRIPT)
  local tiles = runtime:newCollider("tiles", { 0, 0, 8, rows = { "#" } })
  local internal = { new = true, call = true, make = true, advance = true, __newindex = true }
  fails("setVisible's isVisible must be true or false, not nil", instance.setVisible, instance, nil)
  for _, object in ipairs { runtime, instance.effect, instance, tiles } do
    for name, method in pairs(getmetatable(object)) do
      if type(method) == "function" and not internal[name] and debug.getinfo(method, "u").nparams > 1 then
        local isFine, message = pcall(method, object, io.stdout)
        assert(not isFine and (message:find(" must be ") or message:find("the choices are")), name .. ": " .. tostring(message))
      end
    end
  end
end

function cases.numbers_out_of_range_are_named(runtime)
  local instance = support.play(runtime, SCRIPT)
  fails("moveTo's y must be a finite number, not inf", instance.moveTo, instance, 0, math.huge)
  fails("setGroup's group must be from 0 to 4294967295, not -1", instance.setGroup, instance, -1)
  fails("parts are from 0 to 1, not 255", instance.set, instance, "tint", { 255, 0, 0 })
  fails("parts are from 0 to 1, not 2", instance.set, instance, "tint", { r = 0, g = 2, b = 0 })
  fails("parts are from 0 to 1, not 128", instance.set, instance, "fade", { "#ffffff", { 0, 0, 128 } })
  fails("takes a finite number", instance.set, instance, "speed", { 255, 0, 0 })
end

function cases.a_tile_out_of_range_is_counted_from_one(runtime)
  local tiles, circle = runtime:newCollider("tiles", { 0, 0, 8, rows = { "█.█", "###" } }), runtime:newCollider("circle", { 0, 0, 1 })
  tiles:setTile(3, 2, false)
  fails("setTile's column must be from 1 to 3, not 0", tiles.setTile, tiles, 0, 1, true)
  fails("setTile's column must be from 1 to 3, not 4", tiles.setTile, tiles, 4, 1, true)
  fails("setTile's row must be from 1 to 2, not 3", tiles.setTile, tiles, 1, 3, true)
  fails('"tiles"', circle.setTile, circle, 1, 1, true)
end

function cases.what_is_missing_or_released_is_named(runtime)
  local instance = support.play(runtime, SCRIPT)
  fails("none.lua", runtime.newEffect, runtime, "none.lua")
  fails("smoke", instance.setTexture, instance, "smoke", nil)
  fails("an ImageData", instance.setMask, instance, "main", love.graphics.newCanvas(1, 1))
  runtime:release()
  fails("released", instance.effect.play, instance.effect, 0, 0)
  fails("released", runtime.newEffect, runtime, "scripts/fountain.lua")
end

return cases
