#include "widgets/common/theme.h"

#include "model/base/text.h"
#include "model/calls/calls.h"
#include "widgets/common/flat_style.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <QToolTip>

namespace tracefin {
namespace {

const Theme kLight{0xf3f4f6, 0xffffff, 0xf8f9fb, 0xdfe2e7, 0x1c2128,
                   0x5f6874, 0x0b66c3, 0xd13d16, 0xfff3cd, {0x00795c, 0x8a3ab9},
                   0xdff3e6};
const Theme kDark{0x22252b, 0x17191d, 0x1c1f24, 0x32363e, 0xe3e6ea,
                  0x9aa3af, 0x58a6f7, 0xff7050, 0x4a3d16, {0x3fd0a5, 0xcf94f5},
                  0x17382a};
const Theme* currentTheme = &kLight;

/// Greens to violets. Their number is prime, and each differs clearly from the next.
constexpr std::array<QRgb, 17> kKeyedColours{0x6fb1e8, 0x3fb8a0, 0x8fc866, 0x4a7fc9, 0x9ad6ee, 0x3a9a62,
                                             0xa79be8, 0x2f9bb5, 0x7fd8b8, 0x6a6fd0, 0xb5cdf5, 0x5aa844,
                                             0x55c8d8, 0x3d6ea5, 0xb7dd9a, 0x8aa0d6, 0x2b8580};

bool desktopIsDark()
{
    // Asked before our own palette hides the desktop's.
    static const bool paletteIsDark = QGuiApplication::palette().window().color().lightness() < 128;
    return paletteIsDark || qEnvironmentVariable("GTK_THEME").contains("dark", Qt::CaseInsensitive);
}

} // namespace

QColor Theme::colour(Look look) const
{
    switch (look.ink) {
    case Ink::Task:
    case Ink::Keyed:
        return kKeyedColours[look.key % kKeyedColours.size()];
    case Ink::Muted:
        if (look.key & kKernelKey)
            return mixed(mixed(0xd9a05b, 0xc98a6b, static_cast<float>(look.key % 5) / 4), base, 0.25F);
        return mixed(mixed(colour({Ink::Keyed, look.key}), faintText, 0.55F), base, 0.55F);
    case Ink::Runnable:
        return 0xf2b134;
    case Ink::Preempted:
        return 0xee7733;
    case Ink::Blocked:
        return 0xc9466b;
    case Ink::Stopped:
        return 0x9aa3af;
    case Ink::HardIrq:
        return 0x9161cf;
    case Ink::SoftIrq:
        return 0xbfa3e8;
    case Ink::Alarm:
        return alarm;
    default:
        return grid;
    }
}

QColor Theme::colour(Look look, const ThreadTable& threads) const
{
    if (look.ink != Ink::Task || look.key >= threads.size())
        return colour(look);
    const Thread& thread = threads[ThreadId{look.key}];
    return thread.names.empty() ? colour({Ink::Keyed, static_cast<uint32_t>(thread.pid)})
                                : colourOfName(thread.name());
}

QColor Theme::colourOfName(std::string_view name)
{
    // Not the library's hash, which may differ between machines. Names that end in 0, 1, 2 get successive
    // colours.
    uint32_t hash = 0;
    for (const char c : name)
        hash = (hash * 31 + static_cast<uint8_t>(c)) % 1'000'003;
    return kKeyedColours[hash % kKeyedColours.size()];
}

Qt::BrushStyle Theme::pattern(Ink ink)
{
    return ink == Ink::Runnable    ? Qt::BDiagPattern
           : ink == Ink::Preempted ? Qt::FDiagPattern
           : ink == Ink::Unknown   ? Qt::DiagCrossPattern
                                   : Qt::NoBrush;
}

QColor Theme::dimmed(const QColor& colour) const
{
    return mixed(colour, base, 0.8F);
}

const Theme& Theme::current()
{
    return *currentTheme;
}

void Theme::choose(Choice choice)
{
    const bool desktop = desktopIsDark();
    const Theme& theme =
        *(currentTheme = choice == Choice::Dark || (choice == Choice::Desktop && desktop) ? &kDark : &kLight);
    if (!qobject_cast<QApplication*>(QCoreApplication::instance()))
        return;
    QPalette palette(theme.window, theme.window);
    for (const auto role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, mixed(theme.text, theme.window, 0.55F));
    }
    palette.setColor(QPalette::Mid, theme.grid);
    palette.setColor(QPalette::Base, theme.base);
    palette.setColor(QPalette::AlternateBase, theme.stripe);
    palette.setColor(QPalette::ToolTipBase, theme.base);
    palette.setColor(QPalette::PlaceholderText, theme.faintText);
    palette.setColor(QPalette::Highlight, mixed(theme.accent, theme.base, 0.72F));
    palette.setColor(QPalette::HighlightedText, theme.text);
    palette.setColor(QPalette::Link, theme.accent);
    if (!dynamic_cast<FlatStyle*>(QApplication::style()))
        QApplication::setStyle(new FlatStyle);
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

QColor mixed(const QColor& from, const QColor& to, float amount)
{
    const auto channel = [&](int first, int second) {
        return first + static_cast<int>(static_cast<float>(second - first) * amount);
    };
    return {channel(from.red(), to.red()), channel(from.green(), to.green()),
            channel(from.blue(), to.blue())};
}

QColor textOn(const QColor& background)
{
    return qGray(background.rgb()) > 125 ? QColor(0x10141a) : QColor(Qt::white);
}

QFont fixedFont()
{
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QGuiApplication::font().pointSizeF() * 0.95);
    return font;
}

QFont smallFont()
{
    QFont font = QGuiApplication::font();
    font.setPointSizeF(font.pointSizeF() * 0.88);
    return font;
}

QFont emboldened(QFont font)
{
    font.setBold(true);
    return font;
}

QString shown(std::string_view text)
{
    const bool isPlain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c < 0x7f; });
    return isPlain ? QString::fromLatin1(QByteArrayView(text)) : QString::fromStdString(printable(text));
}

QString escaped(std::string_view text)
{
    return shown(text).toHtmlEscaped();
}

QString menuText(std::string_view text)
{
    return shown(text).replace('&', "&&");
}

} // namespace tracefin
