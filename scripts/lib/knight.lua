-- The stand-in for a game's character in the aura: a knight who, in the preview, rests, walks on, and turns.
local preview = require "./preview"
local M = {}

local WIDTH, TOUR_RADIUS = 288, 36
local REST, WALK = 1.6, 0.8 -- seconds
local SWORDS = { "images/sword_right.png", "images/sword_left.png" }
local HAND = { n = 1, ne = 1, e = 1, se = 1, s = 1, sw = 2, w = 2, nw = 2 }
local TOUR = { "se", "s", "sw", "w", "nw", "n", "ne", "e" }

-- How the character stands: the last `turn` event if there was one, or else the params of the same names.
function M.pose(e) return e.state.pose or e.params end

function M.weapon_layer(e) return math.floor(M.pose(e).weapon_layer) end

local SWORD_MASKS = { fx.mask(SWORDS[1]), fx.mask(SWORDS[2]) }
function M.sword_mask(e) return SWORD_MASKS[HAND[M.pose(e).facing]] end

local function part(name, texture, layer, frame)
  return fx.emitter {
    name = name, space = "local", lifetime = math.huge, layer = layer,
    population = function(e) return e.params.stand_in and 1 or 0 end,
    texture = texture, size = WIDTH, filter = "nearest",
    update = function(p, dt, e)
      p.frame = frame[M.pose(e).facing] - 1
      if not e.params.stand_in then p:kill() end
    end,
  }
end

-- `facings` is in the order of the sheet's columns.
function M.body(facings)
  local column = {}
  for i, facing in ipairs(facings) do column[facing] = i end
  return part("knight", { "images/knight.png", columns = #facings, rows = 1 }, 0, column)
end

M.sword = part("sword", SWORDS, M.weapon_layer, HAND)

function M.drive(host, t)
  local leg = math.floor(t / (REST + WALK))
  if preview.is_due(REST + WALK, t) then
    local facing = TOUR[leg % #TOUR + 1]
    local is_turned_away = facing:sub(1, 1) == "n"
    host:send("turn", { facing = facing, weapon_layer = is_turned_away and -1 or 0 })
  end

  -- Each leg of the tour is one side of an octagon.
  local walked = math.max(t % (REST + WALK) - REST, 0) / WALK
  local from_x, from_y = fx.polar(TOUR_RADIUS, (leg - 1.5) * math.pi / 4)
  local to_x, to_y = fx.polar(TOUR_RADIUS, (leg - 0.5) * math.pi / 4)
  local b = host.bounds
  host:move_to(
    (b.left + b.right) / 2 + math.lerp(from_x, to_x, walked),
    (b.top + b.bottom) / 2 + math.lerp(from_y, to_y, walked)
  )
end

return M
