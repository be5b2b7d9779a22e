return fx.effect {
  params = { beat = { default = 0.5, min = 0.1, max = 2 }, tint = "#40c0ff" },
  duration = 10,
  fade_out = 0.3,

  start = function(e) e.state.next_beat = 0 end,

  tick = function(e, dt)
    if e.time >= e.state.next_beat then
      e.state.next_beat = e.time + e.params.beat
      e:emit("pulse", 1)
      e:signal("sound", { name = "thump" })
    end
  end,

  fx.emitter {
    name = "pulse", texture = "ring",
    size = fx.curve(0, 300), alpha = fx.curve(1, 0),
    color = function(e) return fx.rgb(e.params.tint) end,
  },
}
