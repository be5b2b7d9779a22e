---@param settings table
function love.conf(settings)
  settings.window.title = "Moonspark"
  settings.window.width, settings.window.height, settings.window.resizable = 960, 540, true
  settings.window.highdpi = true
  settings.modules.audio, settings.modules.sound = false, false
end
