-- A plain figure, 180 pixels tall, whose feet are at the instance.
local function part(name, texture, x, y, width, height, color)
  return fx.emitter {
    name = name, space = "local", burst = 1, lifetime = math.huge, essential = true, shape = fx.line(x, y, x, y),
    texture = texture, size = width, scale_y = height / width, color = color,
  }
end

return fx.effect {
  part("left_leg", "square", -11, -34, 16, 68, "#4c5466"),
  part("right_leg", "square", 11, -34, 16, 68, "#4c5466"),
  part("left_arm", "disc", -29, -100, 15, 72, "#5c667c"),
  part("right_arm", "disc", 29, -100, 15, 72, "#5c667c"),
  part("body", "disc", 0, -99, 52, 88, "#707c96"),
  part("head", "disc", 0, -161, 36, 38, "#a0a8bc"),
}
