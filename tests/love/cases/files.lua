-- Finding scripts, images and the shared library, loading in the background, and reloading.

local support = require "support"
local shows, square, write = support.shows, support.square, love.filesystem.write

local cases = {}

---@param runtime moonspark.Runtime
---@param color number[]
local function showsAfterUpdate(runtime, color)
  runtime:update(0.05)
  shows(support.picture(function() runtime:draw() end), 32, 32, color)
end

function cases.a_path_is_found_in_any_letter_case_and_any_form(runtime)
  love.filesystem.createDirectory("Mods/Fx/Images")
  support.filled(2, 2, support.BLUE):encode("png", "Mods/Fx/Images/Étoile.png")
  write("Mods/Fx/Keys.lua", "return 32")
  write("Mods/Fx/Star.lua", "return fx.emitter { burst = 1, texture = 'images/étoile.PNG', size = require './keys' }")
  for _, path in ipairs { "mods/fx/star.lua", "/Mods/Fx/Star.lua", "./Mods//Fx/../Fx/Star.lua", "Mods\\Fx\\Star.lua" } do
    local effect = runtime:newEffect(path)
    effect:play(32, 32)
    showsAfterUpdate(runtime, support.BLUE)
    effect:release()
  end
  for _, root in ipairs { "", "/", "mods", "/MODS/", "Mods/Fx" } do runtime:newEffect("/Mods/fx/Star.lua", root) end
  support.fails("did you mean 'Star.lua'", runtime.newEffect, runtime, "Mods/Fx/Stra.lua")
  support.fails("is not in mods", runtime.newEffect, runtime, "a.lua", "mods")
  support.fails("outside", runtime.newEffect, runtime, "../a.lua")
end

function cases.a_save_reloads_and_a_bad_save_is_reported(runtime)
  local reloaded, message
  function runtime.onReload(effect) reloaded = effect end
  function runtime.onError(text) message = text end
  write("Color.lua", "return fx.gradient('#ff0000')")
  write("saved.lua", "return " .. square("color = require('./color')"))
  local effect = runtime:newEffect("saved.lua")
  effect:play(32, 32)
  showsAfterUpdate(runtime, support.RED)
  write("Color.lua", "return fx.gradient('#00ff00')")
  support.updateUntil(runtime, function() return reloaded == effect end)
  showsAfterUpdate(runtime, support.GREEN)
  write("saved.lua", "\nreturn fx.emitter { rat = 1 }")
  support.updateUntil(runtime, function() return message end)
  assert(message:find("saved.lua:2:", 1, true), message)
  support.fails("saved.lua:2:", effect.reload, effect)
  showsAfterUpdate(runtime, support.GREEN)
  write("saved.lua", "return " .. square("color = fx.gradient('#0000ff')"))
  effect:reload()
  showsAfterUpdate(runtime, support.BLUE)
end

function cases.a_file_in_memory_hides_the_games_own(runtime)
  write("hidden.lua", "return " .. square("color = fx.gradient('#ff0000')"))
  runtime:newEffect("hidden.lua"):play(32, 32)
  runtime:setFile("/hidden.lua", "return " .. square("color = fx.gradient('#00ff00')"))
  showsAfterUpdate(runtime, support.GREEN)
  runtime:setFile("hidden.lua", nil)
  showsAfterUpdate(runtime, support.RED)
end

function cases.effects_load_in_the_background_in_order_and_then_reload(runtime)
  local outcomes, hasReloaded = {}, false
  function runtime.onReload() hasReloaded = true end
  write("slow.lua", "print('loading') return " .. square("color = fx.gradient('#ff0000')"))
  for index, path in ipairs { "slow.lua", "none.lua", "scripts/campfire.lua" } do
    runtime:loadEffect(path, function(effect, message) outcomes[#outcomes + 1] = { index, effect, message } end)
  end
  runtime:newEffect("scripts/fountain.lua")
  support.updateUntil(runtime, function() return #outcomes == 3 end)
  assert(outcomes[2][1] == 2 and outcomes[2][2] == nil and outcomes[2][3]:find("none.lua", 1, true))
  assert(outcomes[3][2], outcomes[3][3])
  outcomes[1][2]:play(32, 32)
  showsAfterUpdate(runtime, support.RED)
  write("slow.lua", "return " .. square("color = fx.gradient('#00ff00')"))
  support.updateUntil(runtime, function() return hasReloaded end)
  showsAfterUpdate(runtime, support.GREEN)
end

function cases.releasing_a_runtime_ends_its_loading(runtime)
  for _ = 1, 2 do runtime:loadEffect("scripts/campfire.lua", error) end
  runtime:release()
  runtime:update(0)
end

function cases.on_windows_the_library_is_opened_by_its_wide_path()
  -- This stands in for LuaJIT on Windows, where ffi.load reads a path in the system's code page.
  local opened
  local windows = {
    os = "Windows",
    cdef = function() end,
    new = function() return {} end,
    load = function(name) return assert(name == "moonspark.dll" and opened, "not found") end,
    C = {
      moonspark_widen = function(page, _, text, _, wide) wide.path = page == 65001 and text end,
      moonspark_open_wide = function(wide)
        opened = wide.path == "C:\\Zoë\\moonspark.dll" and wide.path or nil
        return opened
      end,
    },
  }
  local files = { getSource = function() return "C:/Zoë/game.love" end, getSourceBaseDirectory = function() return "C:/Zoë" end }
  local globals = setmetatable({ require = function() return windows end, love = { filesystem = files } }, { __index = _G })
  support.same(setfenv(love.filesystem.load("moonspark/locate.lua"), globals)()(), "C:\\Zoë\\moonspark.dll")
end

return cases
