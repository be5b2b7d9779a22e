-- The calls that a game makes in each frame leave nothing for Lua's collector.

local support = require "support"

local CALLS = 400
local cases = {}

---@param runtime moonspark.Runtime
---@return table<string, fun(turn: integer)>
local function callsOfAFrame(runtime)
  local instance = support.play(runtime, [[return fx.effect {
    params = { speed = 1, isLit = true, tint = "#ffffff" }, events = { hit = function() end },
    tick = function(e) e:signal("unheard") end, fx.emitter { rate = 20, lifetime = 0.2 } }]])
  local gone = instance.effect:play(0, 0)
  gone:remove()
  -- This gives the runtime a file to watch.
  runtime:newEffect("scripts/fountain.lua")
  local tiles, mask = runtime:newCollider("tiles", { 0, 0, 8, rows = { "##" } }), support.filled(4, 4, support.RED)
  local texture, canvas = runtime:newTexture(mask), love.graphics.newCanvas(16, 16)
  local player, color, area, flow = { x = 0, y = 0, items = { "a", "b" } }, { 1, 0, 0 }, { 0, 0, 9, 9 }, { 1, 2 }
  return {
    frame = function()
      runtime.files.nextLook = 0
      runtime:update(1 / 60)
      runtime:draw()
      love.graphics.setCanvas(canvas)
      runtime:draw(0, 1)
      instance:draw()
      love.graphics.setCanvas()
    end,
    step = function()
      runtime:step()
      runtime:setStepFraction(0.5)
    end,
    setters = function(turn)
      instance:moveTo(turn, 0)
      instance:setRotation(turn)
      instance:setFlipped(turn % 2 == 0)
      instance:setPausedOutOfView(nil)
      instance:setBounds(0, 0, turn, turn)
      gone:moveTo(turn, 0)
    end,
    params = function(turn)
      instance:set("speed", instance:get("speed") + turn)
      instance:set("isLit", not instance:get("isLit"))
      instance:set("tint", color)
      instance:set("tint", "#00ff00")
    end,
    images = function()
      instance:setMask("main", mask)
      instance:setTexture("main", texture)
    end,
    events = function() instance:send("hit", player) end,
    world = function(turn)
      player.x = turn
      runtime:share("player", player)
      runtime:shareField("flow", 2, 1, area, flow)
      runtime:setView(0, 0, turn, turn)
      runtime:setBounds(0, 0, turn, turn)
      tiles:moveTo(turn % 9, 0)
      tiles:setTile(1, 1, turn % 2 == 0)
    end,
    questions = function()
      runtime:getCount()
      runtime:getDrawCalls()
      instance:isActive()
      instance:getTime()
      instance:getExtent()
    end,
  }
end

---LuaJIT takes memory too while it compiles, so the best of some rounds counts.
---@param call fun(turn: integer)
---@return number bytes
local function garbageOf(call)
  local least = math.huge
  collectgarbage("stop")
  for _ = 1, 50 do
    local before = collectgarbage("count")
    for turn = 1, CALLS do call(turn) end
    least = math.min(least, (collectgarbage("count") - before) * 1024)
    if least == 0 then break end
  end
  collectgarbage("restart")
  return least
end

---@param runtime moonspark.Runtime
local function makesNone(runtime)
  for name, call in pairs(callsOfAFrame(runtime)) do
    local bytes = garbageOf(call)
    assert(bytes == 0, ("%s: %g bytes a call"):format(name, bytes / CALLS))
  end
end

function cases.with_the_compiler_on(runtime)
  jit.on()
  makesNone(runtime)
end

function cases.with_the_compiler_off(runtime)
  jit.off()
  jit.flush()
  makesNone(runtime)
end

return cases
