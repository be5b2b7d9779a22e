return fx.emitter {
  rate = 200, speed = 80,
  update = function(p, dt)
    for octave = 1, 4 do
      if octave > 1 + p.id % 4 then break end
      p.vy = p.vy + 400 * dt * fx.noise(p.x * octave / 50) / octave
    end
  end,
}
