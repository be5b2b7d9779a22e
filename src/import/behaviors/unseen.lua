-- Ends a share of the particles at birth. They still take their places for a step.
local unseen = fx.behavior {
  name = "unseen",
  params = { share = { default = 0, min = 0, max = 1 } },
  spawn = function(p, e, b)
    if math.random() < b.share then p:kill() end
  end,
}
