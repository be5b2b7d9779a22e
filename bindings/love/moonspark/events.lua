-- Hands a runtime's events to the game's callbacks.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, Result, values = require(here .. ".library"), require(here .. ".result"), require(here .. ".values")

local C, keyOf = library.C, library.keyOf

local events = { CALLBACKS = { onSignal = true, onFinish = true, onReload = true, onSlow = true, onError = true } }
local polled = Result.new("moonspark_event")

---A callback may poll again, so each of these reads all that it needs of the event first.
---@type table<integer, fun(runtime: moonspark.Runtime, event: ffi.cdata*)>
local deliverers = {
  [C.MOONSPARK_EVENT_FINISHED] = function(runtime, event)
    local key = keyOf(event.instance)
    local instance = runtime.instances[key]
    runtime.instances[key] = nil
    if runtime.onFinish and instance then runtime.onFinish(instance) end
  end,

  [C.MOONSPARK_EVENT_SIGNAL] = function(runtime, event)
    if not runtime.onSignal then return end
    local instance = runtime.instances[keyOf(event.instance)]
    runtime.onSignal(instance, ffi.string(event.name), values.toLua(event.args), tonumber(event.step))
  end,

  [C.MOONSPARK_EVENT_RELOADED] = function(runtime, event)
    if runtime.onReload then runtime.onReload(runtime.effects[keyOf(event.effect)]) end
  end,

  [C.MOONSPARK_EVENT_SLOWED] = function(runtime, event)
    if runtime.onSlow then runtime.onSlow(runtime.effects[keyOf(event.effect)]) end
  end,

  [C.MOONSPARK_EVENT_ERROR] = function(runtime, event)
    local message = ("%s:%d: %s"):format(ffi.string(event.path), event.line, ffi.string(event.message))
    if not runtime.onError then return print(message) end
    runtime.onError(message, runtime.effects[keyOf(event.effect)], runtime.instances[keyOf(event.instance)])
  end,
}

---@param runtime moonspark.Runtime
function events.deliver(runtime)
  while runtime:call(C.moonspark_poll, polled.out) do
    local event = polled:read()
    if not event then return end
    local deliver = deliverers[event.kind]
    if deliver then deliver(runtime, event) end
  end
end

return events
