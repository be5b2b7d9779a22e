-- The spray where a bullet lands. Speeds are in pixels a frame, and lives in frames.
local fit = require "./fit"
local spark = require "./spark"
local M = {}

local SLOWEST = 1

M.params = {
  impact_count = { default = 30, min = 1, max = 300 },
  impact_speed = { default = 10, min = SLOWEST, max = 30 },
  impact_life = { default = 50, min = 10, max = 200 },
  impact_color = "#add8e6",
}

-- For `spark.emitter`: a spark that is emitted with no values of its own is an impact's.
M.keys = {
  speed = function(e) return SLOWEST / spark.FRAME, e.params.impact_speed * fit(e) / spark.FRAME end,
  lifetime = function(e) return e.params.impact_life * spark.FRAME end,
  color = function(e) return fx.rgb(e.params.impact_color) end,
}

return M
