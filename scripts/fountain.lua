return fx.emitter { rate = 10 }
