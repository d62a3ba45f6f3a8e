// The price of a European call option, by the formula of Black and Scholes.

kern.kernel @black_scholes[%i](%rate, %volatility, %spots, %strikes, %terms, %calls) {
  %spot = kern.load %spots[%i]
  %strike = kern.load %strikes[%i]
  %years = kern.load %terms[%i]

  // d1 = (log(spot / strike) + (rate + volatility^2 / 2) * years) / spread, and d2 = d1 - spread
  %root = kern.sqrt %years
  %spread = kern.mul %volatility, %root
  %ratio = kern.div %spot, %strike
  %moneyness = kern.log %ratio
  %half = kern.literal 0.5
  %variance = kern.mul %volatility, %volatility
  %convexity = kern.mul %half, %variance
  %drift = kern.add %rate, %convexity
  %growth = kern.mul %drift, %years
  %distance = kern.add %moneyness, %growth
  %d1 = kern.div %distance, %spread
  %d2 = kern.sub %d1, %spread

  // call = spot * N(d1) - strike * exp(-rate * years) * N(d2)
  %loss = kern.neg %rate
  %exponent = kern.mul %loss, %years
  %discount = kern.exp %exponent
  %present = kern.mul %strike, %discount
  %n1 = kern.call @normal_cdf(%d1)
  %n2 = kern.call @normal_cdf(%d2)
  %gain = kern.mul %spot, %n1
  %cost = kern.mul %present, %n2
  %call = kern.sub %gain, %cost
  kern.store %call, %calls[%i]
  kern.return
}

// Formula 26.2.17 of Abramowitz and Stegun.
kern.func @normal_cdf(%d) {
  %zero = kern.literal 0.0
  %one = kern.literal 1.0
  %p = kern.literal 0.2316419
  %size = kern.abs %d
  %scaled = kern.mul %p, %size
  %divisor = kern.add %one, %scaled
  %t = kern.div %one, %divisor

  %b1 = kern.literal 0.319381530
  %b2 = kern.literal -0.356563782
  %b3 = kern.literal 1.781477937
  %b4 = kern.literal -1.821255978
  %b5 = kern.literal 1.330274429
  %m5 = kern.mul %t, %b5
  %s4 = kern.add %b4, %m5
  %m4 = kern.mul %t, %s4
  %s3 = kern.add %b3, %m4
  %m3 = kern.mul %t, %s3
  %s2 = kern.add %b2, %m3
  %m2 = kern.mul %t, %s2
  %s1 = kern.add %b1, %m2
  %series = kern.mul %t, %s1

  %minus_half = kern.literal -0.5
  %peak = kern.literal 0.3989422804
  %square = kern.mul %d, %d
  %exponent = kern.mul %minus_half, %square
  %bell = kern.exp %exponent
  %density = kern.mul %peak, %bell
  %tail = kern.mul %density, %series

  %upper = kern.cmp gt, %d, %zero
  %rest = kern.sub %one, %tail
  %result = kern.where %upper, %rest, %tail
  kern.return %result
}

!vec = !kern.view<?xf32>
kern.instance @black_scholes_f32 = @black_scholes[si64](f32, f32, !vec, !vec, !vec, !vec)
