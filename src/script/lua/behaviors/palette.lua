-- Takes each colour to the nearest of a list.
return fx.behavior {
  name = "palette",
  params = {
    colors = {
      kind = "colors",
      default = {
        "#14101c", "#4a4458", "#9a96a8", "#ffffff", "#ffe070", "#f88828", "#c82c30", "#6c1c40",
        "#8c5830", "#2c7c48", "#88d050", "#28408c", "#3890e8", "#90e8f8", "#8848c0", "#f080b8",
      },
    },
  },
  pixel = function(s, p, e, b)
    local red, green, blue, alpha = s:below()
    red, green, blue = math.min(red, 1), math.min(green, 1), math.min(blue, 1)
    local least, best_red, best_green, best_blue = 100, 0, 0, 0
    for _, color in ipairs(b.colors) do
      -- The eye is most sensitive to green.
      local distance = 3 * (color.r - red) ^ 2 + 4 * (color.g - green) ^ 2 + 2 * (color.b - blue) ^ 2
      if distance < least then least, best_red, best_green, best_blue = distance, color.r, color.g, color.b end
    end
    return best_red, best_green, best_blue, alpha
  end,
}
