-- Playing instances, and controlling them.

local support = require "support"
local play, same, shows, square = support.play, support.same, support.shows, support.square

local cases = {}

---@param runtime moonspark.Runtime
local function drawn(runtime) return support.picture(function() runtime:draw() end) end

function cases.a_script_sees_the_options_and_the_setters(runtime)
  local pose, instance = support.probe(runtime, "{ e.x, e.y, e.rotation, e.scale, e.facing }", { rotation = 1, scale = 2 })
  same(pose(), { 32, 32, 1, 2, 1 })
  instance:setPosition(5, 6)
  instance:setRotation(0.5)
  instance:setScale(3)
  instance:setFlipped(true)
  pose()
  same(pose(), { 5, 6, 0.5, 3, -1 })
end

function cases.a_scale_of_zero_is_zero_from_the_first_step(runtime)
  local scales = {}
  function runtime.onSignal(_, _, args) scales[#scales + 1] = args[1] end
  play(runtime, "return fx.effect { tick = function(e) e:signal('scale', { e.scale }) end, " .. square("color = '#ff0000'") .. " }", { scale = 0 })
  same(scales[1], 0, 0)
  shows(drawn(runtime), 32, 32, support.GREY)
end

function cases.a_seed_and_a_late_start_repeat_an_instance(runtime)
  local effect = support.load(runtime, "return fx.emitter { rate = 20, speed = fx.range(10, 90) }")
  local early = effect:play(0, 0, { seed = 7 })
  for _ = 1, 30 do runtime:step() end
  local late = effect:play(0, 0, { seed = 7, time = early:getTime() })
  runtime:step()
  same({ late:getTime(), late:getExtent() }, { early:getTime(), early:getExtent() })
end

function cases.the_extent_is_round_all_that_is_drawn(runtime)
  same({ play(runtime, "return " .. square("")):getExtent() }, { 16, 16, 48, 48 }, 1)
  same({ play(runtime, "return fx.emitter { rate = 1, delay = 9 }"):getExtent() }, {})
end

function cases.params_are_listed_set_read_and_reset(runtime)
  local instance = play(runtime, [[return fx.effect { fx.emitter { rate = 1 }, params = {
    wind = { default = 2, min = -5, max = 5 }, isLit = true, tint = "#ff0000", way = { choices = { "n", "s" } },
    pull = { default = { 0, 9 }, kind = "pair" }, life = fx.range(1, 2), size = fx.curve(1, 2) } }]])
  local params = {}
  for _, param in ipairs(instance.effect:getParams()) do params[param.name] = param end
  same(params.wind, { name = "wind", kind = "number", default = 2, min = -5, max = 5 })
  same(params.way, { name = "way", kind = "choice", default = "n", choices = { "n", "s" } })
  same({ params.isLit.kind, params.tint.kind, params.pull.kind, params.life.kind, params.size.kind }, { "boolean", "color", "pair", "range", "curve" })
  for name, value in pairs { wind = 7, isLit = false, tint = { 0, 1, 0, 0.5 }, way = "s", pull = { 3, 4 }, life = { 5, 6 } } do
    instance:set(name, value)
    same(instance:get(name), value)
    instance:set(name, nil)
    same(instance:get(name), params[name].default)
  end
  instance:set("size", { 3, 4, 5 })
  same(instance:get("size").values, { 3, 4, 5 })
end

function cases.births_fall_on_a_mask_of_any_format(runtime)
  local effect = support.load(runtime, "return fx.emitter { burst = 50, lifetime = 9, texture = 'square', size = 8 }")
  for format, hasColors in pairs { rgba8 = false, rgba16f = true } do
    local mask = love.image.newImageData(40, 40, format)
    mask:setPixel(0, 0, 0, 1, 0, 1)
    runtime:removeAll()
    effect:play(32, 32):setMask("main", mask, hasColors)
    runtime:update(0.05)
    shows(drawn(runtime), 12, 12, hasColors and support.GREEN or { 1, 1, 1 })
    shows(drawn(runtime), 32, 32, support.GREY)
  end
  local instance = effect:play(32, 32)
  instance:setMask("main", love.image.newImageData(4, 4))
  instance:setMask("main", nil)
  runtime:update(0.05)
  shows(drawn(runtime), 32, 32, { 1, 1, 1 })
end

function cases.an_emitter_draws_the_games_texture_and_then_its_own(runtime)
  local instance, texture = play(runtime, "return " .. square("")), runtime:newTexture(support.filled(4, 4, support.BLUE))
  instance:setTexture("main", texture)
  texture:release()
  shows(drawn(runtime), 32, 32, support.BLUE)
  instance:setTexture("main", nil)
  shows(drawn(runtime), 32, 32, { 1, 1, 1 })
  support.fails("released", instance.setTexture, instance, "main", texture)
  support.fails("another runtime", instance.setTexture, instance, "main", support.begin():newTexture(support.filled(1, 1, support.RED)))
end

function cases.events_for_a_paused_instance_are_dropped_once_its_queue_is_full(runtime)
  local instance, queued = play(runtime, "return fx.effect { fx.emitter {}, events = { hit = function() end } }"), 0
  instance:setPaused(true)
  for _ = 1, 4100 do queued = queued + (instance:send("hit") and 1 or 0) end
  same({ queued, runtime:getStats().droppedEvents }, { 4096, 4 })
  support.fails("argument_bytes", instance.send, instance, "hit", { ("x"):rep(1e6) })
end

function cases.an_instance_that_is_gone_does_nothing(runtime)
  local instance = play(runtime, "return " .. square(""))
  instance.effect:release()
  instance:moveTo(1, 1)
  instance:set("any", 1)
  instance:setMask("main", support.filled(1, 1, support.RED))
  instance:remove()
  same({ instance:isActive(), instance:send("a"), instance:get("any"), instance:getTime(), instance:getExtent() }, { false, false })
  shows(support.picture(function() instance:draw() end), 32, 32, support.GREY)
end

return cases
