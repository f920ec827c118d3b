#include "output/text/amounts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/size.h"
#include "base/text.h"
#include "model/profile.h"
#include "output/text/text_style.h"

namespace longpole {

std::string format_amount(double amount, std::string_view unit) {
  if (amount < 0) return "-" + format_amount(-amount, unit);
  const std::int64_t whole = std::llround(std::min(amount, 0x1p62));
  if (amount == 0) return "0";
  if (unit == kNanoseconds) return format_duration(whole);
  if (unit == kBytes) return format_bytes(whole);
  return amount < 100 ? fmt::format("{:.3g}", amount) : with_commas(whole);
}

}  // namespace longpole
