-- Turns the settings of newRuntime into the library's config.

local ffi = require "ffi"
local check = require((...):match("(.*)%.") .. ".check")

---@class moonspark.Settings
---@field seed integer? decides every random draw; by default each run differs
---@field stepRate number? steps in a second; by default 60
---@field threads integer? that share out the work; by default one for each core, up to 8
---@field limits table<string, number>? by the names that errors give, such as `particles` and `step_time`
---@field pixelsPerUnit number? a script's pixels in one of the game's units
---@field yUp boolean? whether the game's y grows upward
---@field machineCode boolean? false interprets compiled rules, for a platform that forbids executable memory

local checkSettings = check.options("newRuntime", {
  seed = check.seed,
  stepRate = function(value, what) check.between(value, what, 1, 10000) end,
  threads = check.count,
  limits = check.table,
  pixelsPerUnit = function(value, what) check.between(value, what, 1e-6, 1e6) end,
  yUp = check.boolean,
  machineCode = check.boolean,
})

-- The array that the last config points to.
local limits

---@param settings moonspark.Settings?
---@return ffi.cdata* moonspark_config valid until the next call, and while `settings` is alive
return function(settings)
  settings = checkSettings(settings)
  local given = {}
  for name, value in pairs(settings.limits or {}) do
    check.text(name, "a limit's name")
    check.number(value, ("the limit '%s'"):format(name))
    given[#given + 1] = { name, value }
  end
  limits = ffi.new("moonspark_limit[?]", #given, given)
  return ffi.new("moonspark_config", {
    size = ffi.sizeof("moonspark_config"),
    limits = limits,
    limit_count = #given,
    step_rate = settings.stepRate,
    threads = settings.threads,
    pixels_per_unit = settings.pixelsPerUnit or 1,
    y_up = settings.yUp,
    has_seed = settings.seed ~= nil,
    seed = settings.seed,
    no_machine_code = settings.machineCode == false,
  })
end
