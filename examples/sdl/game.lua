-- The game's own script, run by Lua 5.4. Luau could not even parse `<const>`.
local SPEED <const> = 1.3

print("the game runs on " .. _VERSION)

function position(time, width, height)
  local angle = SPEED * time
  return width * (0.5 + 0.38 * math.sin(angle)), height * (0.5 + 0.3 * math.sin(2 * angle))
end
