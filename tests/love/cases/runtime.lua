-- A runtime's time, world, callbacks, statistics and lifetime.

local ffi = require "ffi"
local library = require "moonspark.library"
local support = require "support"
local play, same, shows, square = support.play, support.same, support.shows, support.square

local cases = {}

function cases.the_version_is_the_librarys() assert(require("moonspark").getVersion():find("^%d+%.%d+%.%d+")) end

function cases.events_signals_and_colliders_reach_both_ways(runtime)
  local heard, finished = {}, nil
  function runtime.onSignal(instance, name, args, step) heard[name] = { instance = instance, args = args, step = step } end
  function runtime.onFinish(instance) finished = instance end
  runtime:newCollider("rectangle", { 0, 50, 64, 10, tag = 7 })
  runtime:newCollider("tiles", { 16, 36, 10, rows = { "###" }, tag = 3 }):setTile(2, 1, false)
  runtime:share("wind", { speeds = { 4, 5 } })
  local instance = play(runtime, [[return fx.effect {
    events = { ping = function(e, args) e:signal("pong", { args.words[2], e.shared.wind.speeds[2] }) end },
    fx.emitter { burst = 1, direction = math.pi / 2, speed = 90, lifetime = 0.5,
      on_collide = function(p, hit, e) e:signal("hit", { tag = hit.tag, y = p.y }) end } }]])
  assert(instance:send("ping", { words = { "a", "b" } }))
  runtime:update(0.25)
  assert(heard.pong.instance == instance and heard.pong.step < heard.hit.step)
  same({ heard.pong.args, heard.hit.args }, { { "b", 5 }, { tag = 7, y = 50 } }, 0.5)
  instance:stop()
  for _ = 1, 3 do runtime:update(0.25) end
  assert(finished == instance and not instance:isActive())
end

function cases.a_one_way_line_stops_only_what_comes_from_above(runtime)
  runtime:newCollider("line", { 0, 100, 64, 100, oneWay = true })
  same(support.probe(runtime, "select(2, e:raycast(32, 0, 32, 500))")(), 100, 0.1)
  same(support.probe(runtime, "select(2, e:raycast(32, 500, 32, 0))")(), nil)
  support.fails("oneWay", runtime.newCollider, runtime, "circle", { 0, 0, 1, oneWay = true })
end

function cases.colliders_of_every_kind_move_and_go(runtime)
  local floor = support.probe(runtime, "select(2, e:raycast(32, 0, 32, 500))")
  for kind, shape in pairs {
    rectangle = { 0, 100, 64, 10 }, circle = { 32, 110, 10 }, line = { 0, 100, 64, 100 },
    polygon = { 0, 100, 64, 100, 32, 150 }, tiles = { 0, 100, 64, rows = { "#" } },
  } do
    local collider = runtime:newCollider(kind, shape)
    same(floor(), 100, 0.1)
    collider:setPosition(0, 20)
    same(floor(), 120, 0.1)
    collider:moveTo(0, 40)
    floor()
    same(floor(), 140, 0.1)
    collider:remove()
    same(floor(), nil)
  end
end

function cases.a_field_is_called_with_a_place(runtime)
  runtime:shareField("flow", 2, 1, { 0, 0, 100, 100 }, { 80, 1, -80, 3 })
  same(support.probe(runtime, "{ e.shared.flow(50, 50) }")(), { 0, 2 })
end

function cases.the_origin_shifts(runtime)
  local place = support.probe(runtime, "{ e.x, e.y, e.vx }")
  place()
  runtime:shiftOrigin(1000, 2)
  same(place(), { -968, 30, 0 })
end

function cases.a_game_with_its_own_step_chooses_the_moment_that_is_drawn()
  local runtime = support.begin { stepRate = 1 }
  support.load(runtime, "return " .. square("color = '#ff0000', scale = 0.25, direction = 0, speed = 40")):play(-30, 32)
  runtime:step()
  runtime:step()
  same(runtime:getStats().steps, 2)
  for fraction, x in pairs { [0] = 10, [0.5] = 30, [1] = 50 } do
    runtime:setStepFraction(fraction)
    shows(support.picture(function() runtime:draw() end), x, 32, support.RED)
  end
end

function cases.groups_pause_and_go_together(runtime)
  local effect = support.load(runtime, "return fx.emitter { rate = 10 }")
  local game, menu = effect:play(0, 0), effect:play(0, 0, { group = 1 })
  runtime:update(0.05)
  runtime:setGroupTimeScale(0, 0)
  runtime:update(0.25)
  assert(game:getTime() < 0.1 and menu:getTime() > 0.25)
  runtime:removeGroup(1)
  assert(game:isActive() and not menu:isActive())
  runtime:removeAll()
  assert(not game:isActive())
  runtime:update(0)
  assert(next(runtime.instances) == nil)
end

function cases.a_snapshot_brings_instances_back_with_their_objects(runtime)
  local seen, instance = support.probe(runtime, "{ e.time, math.random() }")
  seen()
  local snapshot = runtime:newSnapshot()
  local first = seen()
  instance:remove()
  local later = play(runtime, "return " .. square(""))
  runtime:restore(snapshot)
  assert(instance:isActive() and not later:isActive())
  same(seen(), first, 0)
  instance.effect:reload()
  support.fails("reloaded", runtime.restore, runtime, snapshot)
  snapshot:release()
  support.fails("released", runtime.restore, runtime, snapshot)
end

function cases.limits_priorities_and_quality_decide_the_count()
  local runtime = support.begin { limits = { particles = 50 }, threads = 1, machineCode = false }
  local effect = support.load(runtime, "return fx.emitter { burst = 40, lifetime = 9 }")
  local first = effect:play(0, 0)
  runtime:update(0.05)
  effect:play(0, 0):setPriority(1)
  runtime:update(0.05)
  assert(runtime:getCount() == 50)
  first:remove()
  assert(runtime:getCount() == 40)
  runtime:removeAll()
  runtime:setQuality(0.5)
  effect:play(0, 0)
  runtime:update(0.05)
  assert(runtime:getCount() == 20)
end

function cases.an_effect_past_the_budget_is_reported_as_slow(runtime)
  local slow
  function runtime.onSlow(effect) slow = effect end
  local instance = play(runtime, "return fx.effect { tick = function() end, fx.emitter { rate = 1000 } }")
  runtime:setUpdateBudget(0)
  runtime:update(0.25)
  local stats = instance.effect:getStats()
  assert(slow == instance.effect and stats.isSlowed and stats.skippedSteps > 0)
end

function cases.statistics_and_warnings_are_tables(runtime)
  local effect = play(runtime, [[return fx.emitter { name = "sparks", burst = 5, max_particles = 3, overflow = "drop",
    size = fx.random(1, 2), update = function(p) p.x = p.x + 1 end }]]).effect
  local totals, emitter = runtime:getStats(), effect:getStats().emitters[1]
  same({ totals.instances, totals.particles, totals.children, totals.droppedEvents }, { 1, 3, 0, 0 })
  same({ emitter.name, emitter.live, emitter.limit, emitter.dropped }, { "sparks", 3, 3, 2 })
  same(emitter.rules, { { name = "update", line = 2, isCompiled = true, vmCalls = 0 } })
  local warning = effect:getWarnings()[1]
  assert(warning.line == 2 and warning.path:find("%.lua$") and warning.message:find("fx.range", 1, true))
  effect:release()
  same({ effect:getStats(), effect:getWarnings(), effect:getParams() }, { nil, {}, {} })
end

function cases.a_running_scripts_fault_names_its_instance(runtime)
  local heard
  function runtime.onError(...) heard = { ... } end
  local instance = play(runtime, "return fx.effect { fx.emitter {},\n tick = function() error('out of cheese') end }")
  assert(heard[1]:find(":2: out of cheese") and heard[2] == instance.effect and heard[3] == instance)
end

function cases.a_script_prints_beneath_a_loop_that_luajit_would_compile(runtime)
  local real, lines = print, 0
  play(runtime, "return fx.effect { fx.emitter {}, events = { say = function() print('hello') end } }")
  local instance = select(2, next(runtime.instances))
  _G.print = function(line) lines = lines + (line:find("hello") and 1 or 0) end
  for turn = 1, 3000 do
    if turn % 1000 == 0 then instance:send("say") end
    runtime:step()
  end
  _G.print = real
  same(lines, 3)
end

function cases.a_callback_may_release_the_runtime(runtime)
  function runtime.onSignal() runtime:release() end
  local instance = play(runtime, "return fx.effect { fx.emitter {}, tick = function(e) e:signal('a') end }")
  runtime:update(0.05)
  assert(not instance:isActive() and runtime:getCount() == 0 and runtime:getStats() == nil)
  support.fails("released", runtime.draw, runtime)
  support.fails("released", runtime.newCollider, runtime, "circle", { 0, 0, 1 })
end

function cases.what_is_collected_is_freed(runtime)
  local C, other = library.C, support.begin()
  play(other, "return " .. square(""))
  support.picture(function() other:draw() end)
  local otherHandle = ffi.new("moonspark_runtime", other.handle)
  local snapshotHandle = ffi.new("moonspark_snapshot", runtime:newSnapshot().handle)
  other = nil
  for _ = 1, 3 do collectgarbage() end
  assert(not library.call(C.moonspark_step, otherHandle) and not runtime:call(C.moonspark_restore, snapshotHandle))
end

return cases
