-- A preview over a daylit level, with the instance so many pixels above its ground.
local M = {}

local GROUND = 230 -- pixels below the middle of the picture

function M.preview(height)
  return {
    backdrop = "images/farm.png", background = "#4a92d6",
    drive = function(host)
      local b = host.bounds
      host:move_to((b.left + b.right) / 2, (b.top + b.bottom) / 2 + GROUND - height)
    end,
  }
end

return M
