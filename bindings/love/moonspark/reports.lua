-- Copies what the library says about an effect into tables: its params, its statistics and its warnings.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local C, Result, values = require(here .. ".library").C, require(here .. ".result"), require(here .. ".values")

local PARAM_KINDS = {
  [C.MOONSPARK_PARAM_NUMBER] = "number",
  [C.MOONSPARK_PARAM_BOOL] = "boolean",
  [C.MOONSPARK_PARAM_COLOR] = "color",
  [C.MOONSPARK_PARAM_CHOICE] = "choice",
  [C.MOONSPARK_PARAM_PAIR] = "pair",
  [C.MOONSPARK_PARAM_RANGE] = "range",
  [C.MOONSPARK_PARAM_COLOR_RANGE] = "colorRange",
  [C.MOONSPARK_PARAM_CURVE] = "curve",
  [C.MOONSPARK_PARAM_GRADIENT] = "gradient",
}

---@class moonspark.Param
---@field name string
---@field kind "number"|"boolean"|"color"|"choice"|"pair"|"range"|"colorRange"|"curve"|"gradient"
---@field default any
---@field min number? the low end of a slider, which is not a clamp
---@field max number?
---@field choices any[]?

---@class moonspark.Warning
---@field path string
---@field line integer 0 if it concerns the whole file
---@field message string

---@class moonspark.RuleStats
---@field name string its key, such as "update"
---@field line integer
---@field isCompiled boolean otherwise it runs in the VM, which is much slower
---@field reason moonspark.Warning? what keeps it in the VM
---@field vmCalls integer

---@class moonspark.EmitterStats
---@field name string
---@field live integer
---@field limit integer its max_particles, for each instance
---@field dropped integer births that were skipped because it or the runtime was full
---@field recycled integer particles that newer particles replaced
---@field invalid integer particles that were removed for having no finite position or size
---@field undrawn integer shapes that were left out for passing the limit `fill`
---@field seconds number the time that it took in a recent step
---@field rules moonspark.RuleStats[]

---@class moonspark.EffectStats
---@field stepSeconds number the time of its last step
---@field totalSeconds number
---@field skippedSteps integer the steps that it has sat out to keep updates within their budget
---@field isSlowed boolean
---@field emitters moonspark.EmitterStats[]

local reports = {}

---@generic T
---@param first ffi.cdata* a C array
---@param count ffi.cdata*
---@param convert fun(item: ffi.cdata*): T
---@return T[]
local function fromArray(first, count, convert)
  local list = {}
  for index = 1, tonumber(count) do list[index] = convert(first[index - 1]) end
  return list
end

---Makes a function that lists what one of the library's `_at` functions gives.
---@generic T
---@param itemAt ffi.cdata*
---@param struct string
---@param convert fun(item: ffi.cdata*): T
---@return fun(effect: moonspark.Effect): T[]
local function lister(itemAt, struct, convert)
  local result = Result.new(struct)
  return function(effect)
    local list = {}
    while effect.runtime:call(itemAt, effect.handle, #list, result.out) do
      local item = result:read()
      if not item then break end
      list[#list + 1] = convert(item)
    end
    return list
  end
end

---@param number number
---@return number?
local function unlessNaN(number) return number == number and number or nil end

---@param warning ffi.cdata*
---@return moonspark.Warning
local function toWarning(warning)
  return { path = ffi.string(warning.path), line = warning.line, message = ffi.string(warning.message) }
end

---@param rule ffi.cdata*
---@return moonspark.RuleStats
local function toRule(rule)
  return {
    name = ffi.string(rule.name),
    line = rule.line,
    isCompiled = rule.is_compiled,
    reason = rule.reason ~= nil and toWarning(rule.reason) or nil,
    vmCalls = tonumber(rule.vm_calls),
  }
end

reports.warnings = lister(C.moonspark_warning_at, "moonspark_warning", toWarning)

reports.params = lister(C.moonspark_param_at, "moonspark_param", function(param)
  return {
    name = ffi.string(param.name),
    kind = PARAM_KINDS[param.kind],
    default = values.toLua(param.initial),
    min = unlessNaN(param.min),
    max = unlessNaN(param.max),
    choices = param.choice_count > 0 and fromArray(param.choices, param.choice_count, values.toLua) or nil,
  }
end)

local emitters = lister(C.moonspark_emitter_at, "moonspark_emitter_stats", function(emitter)
  return {
    name = ffi.string(emitter.name),
    live = tonumber(emitter.live),
    limit = tonumber(emitter.limit),
    dropped = tonumber(emitter.dropped),
    recycled = tonumber(emitter.recycled),
    invalid = tonumber(emitter.invalid),
    undrawn = tonumber(emitter.undrawn),
    seconds = emitter.seconds,
    rules = fromArray(emitter.rules, emitter.rule_count, toRule),
  }
end)

local effectStats = Result.new("moonspark_effect_stats")

---@param effect moonspark.Effect
---@return moonspark.EffectStats?
function reports.stats(effect)
  local stats = effect.runtime:call(C.moonspark_get_effect_stats, effect.handle, effectStats.out) and effectStats:read()
  return stats and {
    stepSeconds = stats.step_seconds,
    totalSeconds = stats.total_seconds,
    skippedSteps = tonumber(stats.skipped_steps),
    isSlowed = stats.is_slowed,
    emitters = emitters(effect),
  } or nil
end

return reports
