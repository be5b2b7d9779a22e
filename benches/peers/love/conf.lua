---@param settings table
function love.conf(settings)
  settings.window.width, settings.window.height, settings.window.vsync = 1280, 720, 0
  for _, unused in ipairs { "audio", "sound", "joystick" } do
    settings.modules[unused] = false
  end
end
