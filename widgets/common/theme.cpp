#include "widgets/common/theme.h"

#include "model/base/text.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <QToolTip>

namespace tracefin {
namespace {

const Theme kLight{0xf1f2f4, 0xffffff, 0xf7f8fa, 0xdfe2e7, 0x1c2128,
                   0x636c78, 0x0b66c3, 0xcc3311, 0xfff3cd, {0x00795c, 0x8a3ab9}};
const Theme kDark{0x25282e, 0x191b1f, 0x1f2227, 0x363b43, 0xe3e6ea,
                  0x9aa3af, 0x4f9cf0, 0xff7050, 0x4a3d16, {0x3fd0a5, 0xcf94f5}};
const Theme* currentTheme = &kLight;

constexpr std::array<QRgb, 11> kKeyedColours{0x77aadd, 0x44bb99, 0xbbcc33, 0x4477aa, 0x99ddff, 0x228833,
                                             0xffaabb, 0xaaaa00, 0x66ccee, 0xeedd88, 0x9988dd};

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
    case Ink::Runnable:
        return 0xf2b134;
    case Ink::Preempted:
        return 0xee7733;
    case Ink::Blocked:
        return 0xaa4499;
    case Ink::Stopped:
        return 0x9aa3af;
    case Ink::HardIrq:
        return 0xcc6677;
    case Ink::SoftIrq:
        return 0xddaa55;
    case Ink::Alarm:
        return alarm;
    default:
        return grid;
    }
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
    palette.setColor(QPalette::Base, theme.base);
    palette.setColor(QPalette::AlternateBase, theme.stripe);
    palette.setColor(QPalette::ToolTipBase, theme.base);
    palette.setColor(QPalette::PlaceholderText, theme.faintText);
    palette.setColor(QPalette::Highlight, mixed(theme.accent, theme.base, 0.72F));
    palette.setColor(QPalette::HighlightedText, theme.text);
    palette.setColor(QPalette::Link, theme.accent);
    QApplication::setStyle("Fusion");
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

QString shown(std::string_view text)
{
    const bool isPlain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c < 0x7f; });
    return isPlain ? QString::fromLatin1(text.data(), std::ssize(text))
                   : QString::fromStdString(printable(text));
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
