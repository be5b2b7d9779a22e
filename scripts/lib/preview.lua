-- What the previews have in common.
local every = require "./every"
local M = {}

local STEP = 1 / 60

-- For `preview.shared`. It asks for the scenery that stands in for a game's own.
M.STAND_INS = { preview_stand_ins = true }

-- Whether to draw the stand-ins: in a preview, or while the boolean `param` is on.
function M.shows(e, param)
  return e.params[param] or e.shared.preview_stand_ins
end

-- For `drive`: whether another `interval` has gone by in the step that ends at `t`.
function M.is_due(interval, t)
  return t > interval and every(interval, { time = t }, STEP) > 0
end

return M
