---@param settings table
function love.conf(settings)
  settings.identity = "moonspark-tests"
  settings.gammacorrect = os.getenv("GAMMA_CORRECT") ~= nil
  settings.window.width, settings.window.height, settings.window.vsync = 64, 64, 0
  settings.modules.audio, settings.modules.sound, settings.modules.joystick = false, false, false
  if os.getenv("WINDOWLESS") then
    settings.modules.window, settings.modules.graphics, settings.modules.timer = false, false, false
  end
end
