-- Stands in for a game's level in a preview: blocks that are both drawn and solid. A game brings its own colliders.
-- A block is { x, y, width, height } by its centre, with an optional `angle`, `color`, and `ghost` if it isn't solid.
local preview = require "./preview"
local M = {}

local STONE = "#1c2436"

local function colliders(blocks)
  local polygons = {}
  for _, block in ipairs(blocks) do
    local corners = {}
    for _, side in ipairs { { -1, -1 }, { 1, -1 }, { 1, 1 }, { -1, 1 } } do
      local x, y = fx.rotate(side[1] * block[3] / 2, side[2] * block[4] / 2, block.angle or 0)
      table.insert(corners, block[1] + x)
      table.insert(corners, block[2] + y)
    end
    if not block.ghost then table.insert(polygons, { polygon = corners }) end
  end
  return polygons
end

-- Draws the blocks in a preview, or while the boolean param `scenery` is on.
function M.scenery(blocks)
  local looks = {}
  for i, block in ipairs(blocks) do
    local r, g, b = fx.rgb(block.color or STONE)
    looks[i] = { x = block[1], y = block[2], width = block[3], height = block[4], angle = block.angle or 0, r = r, g = g, b = b }
  end
  return fx.emitter {
    name = "scenery", essential = true, lifetime = math.huge, texture = "square", filter = "nearest", size = 1, layer = -1,
    population = function(e) return preview.shows(e, "scenery") and #looks or 0 end,
    spawn = function(p)
      local look = looks[p.index + 1]
      p.x, p.y, p.rotation = look.x, look.y, look.angle
      p.scale_x, p.scale_y = look.width, look.height
      p.r, p.g, p.b = look.r, look.g, look.b
    end,
  }
end

-- A preview in which the blocks are solid and drawn.
function M.preview(blocks, keys)
  keys.colliders, keys.shared = colliders(blocks), preview.STAND_INS
  return keys
end

-- A street of houses, on ground that starts at y = 660.
function M.street()
  local blocks, windows = { { 640, 760, 2400, 200, color = "#141a28" } }, {}
  local houses = {
    { x = 110, width = 170, height = 230 }, { x = 380, width = 190, height = 170, gabled = true },
    { x = 650, width = 130, height = 330 }, { x = 900, width = 160, height = 140, gabled = true },
    { x = 1150, width = 200, height = 260 },
  }
  for _, house in ipairs(houses) do
    local top = 660 - house.height
    if house.gabled then
      local side = house.width / math.sqrt(2)
      table.insert(blocks, { house.x, top, side, side, angle = math.pi / 4, color = "#30283c" })
    end
    table.insert(blocks, { house.x, top + house.height / 2, house.width, house.height })
    for y = top + 40, 620, 56 do
      for x = house.x - house.width / 2 + 35, house.x + house.width / 2 - 25, 58 do
        local is_lit = fx.hash(x, y) < 0.45
        table.insert(windows, { x, y, 20, 28, ghost = true, color = is_lit and "#e0b060" or "#111624" })
      end
    end
  end
  return table.move(windows, 1, #windows, #blocks + 1, blocks)
end

return M
