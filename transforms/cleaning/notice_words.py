"""The words of notices' titles, without accents but for the French "retiré".

English comes first, then Portuguese and Spanish, French, Italian, German, Turkish and Russian.
"""

# A cheap test, on the title as it is, that every title with one of the labels or notices passes.
TITLE_HINT = (
    r"(?i)r[eé]tra[ctkç]|retrait|withdr|remov|concern|corr[ei][cçgz]|errat|r[ei]tir|ritratt"
    r"|pr[eé]occ?upa|r(?:ü|ue?)ck[gzn]|widerruf|besorgnis|bedenken|berichtig|korrekt|re[ct]?tifica"
    r"|ger[iİ] ?[cç]ek|end[iİ][sş]e|kayg|d[uü]zeltme"
    r"|ретра[гк]|отзыв|отозван|озабочен|обеспокоен|исправлен|поправк"
)

# What an affected work is labelled. In capitals, as that is how a label is told from a word.
LABELS = {
    "retraction": (
        "RETRACTED|RETRAC?TAD[OA]|RETRACTEE?|RITRATTAT[OA]|WIDERRUFEN(?:ER)?"
        "|GERI CEKIL(?:DI|MISTIR|MIS|EN)|РЕТРАГИРОВАН(?:[АО]|НАЯ)?|ОТОЗВАН(?:[АО]|НАЯ)?"
    ),
    "withdrawal": "WITHDRAWN|RETIRADO|RETIRÉE?|RITIRATO|ZURUE?CKGEZOGEN(?:ER)?",
    "removal": "REMOVED|TEMPORARY REMOVAL",
}
WORK = (
    "(?:ARTICLE|PAPER|CHAPTER|BOOK|MANUSCRIPT|ABSTRACT|PREPRINT|PUBLICATION|ARTIGO|ARTICULO"
    "|ARTICOLO|ARTIKELS?|BEITRAGS?|MAKALE|СТАТЬ[ЯИЕЮ]|ПУБЛИКАЦИИ)"
)

NOTICES = {
    "retraction": (
        "retrac?t?ion|retractation|retrac?tac(?:ao|ion)|retraccion|ritrattazione|retraktion"
        "|widerruf|rue?cknahme|geri ?cek(?:il)?me|ретракци[яи]|ретрагировани[еи]|отзыве?"
    ),
    "withdrawal": "withdrawa?l|retirada|retiro|retrait|ritiro|zurue?ckziehung|rue?ckzug",
    "removal": "removal",
    "expression_of_concern": (
        "(?:expressions?|note|notice|statement)[ -]of[ -]concerns?|editorial concern"
        "|(?:expres+(?:ao|ion)|manifestac(?:ao|ion)|nota|note|avis) de preocc?upa(?:cao|[ct]ions?)"
        "|(?:espressione|nota) di preoccupazione|ausdruck (?:der|von) (?:besorgnis|bedenken)"
        "|(?:endise|kaygi) (?:ifadesi|bildirimi|beyani)"
        "|выражение (?:озабоченности|обеспокоенности)"
    ),
    "correction": (
        "corrections?|errat(?:um|a)|corrigend(?:um|a)|correc+(?:ao|ion)|fe de erratas?"
        "|re[ct]?tifica(?:cao|cion|tif)?|correzione|errata corrige|berichtigung|korrektur|duzeltme"
        "|исправлени[ея]|поправка"
    ),
}
# Words that stand before or after a notice's name, and leave no doubt that it is one.
FORMAL_BEFORE = (
    "(?:notice|statement|note|announcement) of|(?:nota|aviso|avis|note|notice|declaracao) de"
    "|(?:nota|avviso) di|(?:mitteilung|hinweis) zu[rm]|(?:сообщение|уведомление|заявление) об?"
)
FORMAL_AFTER = "notice|note|statement|announcement|bildirimi|notu|duyurusu|yazisi"
ABOUT = "to|of|for|on|regarding|de l|del?|d[oa]|a|ao|al|para|sobre|pour|di|dell|zu[rm]?|von|des|к"

# How a work that answers another begins or ends its title. "Response to" may be a plant's.
RESPONSES = (
    r"^(?:(?:an?|the|invited|editorial|authors?['’]?s?) ){0,2}"
    r"(?:(?:addend(?:um|a)|clarification|repl(?:y|ies)|rejoinder|rebuttal|comment(?:s|ary)?"
    r"|correspondence|letters?)(?: (?:to|on|regarding|concerning|about|re|in (?:response|reply))\b"
    r"|\s*(?:$|[:.–—-]))|re\s*:|in (?:reply|response|regard)\b|regarding\b"
    r"|(?:response|discussion|closure|editorial|remarks?|note)(?:\s*(?:$|:)| (?:to|of|on)\b.{0,60}"
    r"(?:[\"“‘«]|\bet al\b|\b(?:letter|comments?|commentary|editor|article|paper|discussion)\b)"
    r"| to\s*:))"
    r"|^(?:corrigend(?:um|a)|errat(?:um|a)|addend(?:um|a)|(?:publisher|editor)['’]?s note"
    r"|answer to (?:the )?(?:letter|comment)s?|fe de errores|reponse a .{1,40} et al"
    r"|adend[oa]|carta|comentarios?|replica|res?puesta (?:a la carta|al comentario|de los)"
    r"|resposta (?:a carta|ao comentario|dos autores)|lettre a|commentaires?|reponse (?:a la lettre"
    r"|des auteurs)|a propos de l.article|lettera a|commento|risposta (?:alla lettera|degli)"
    r"|nachtrag|leserbrief|kommentar|erwiderung|replik|antwort auf|stellungnahme|editore mektup"
    r"|yazarin yaniti|письмо (?:в редакцию|редактору)|комментари[ий]|ответ на|дополнение к)\b"
    r"|[:.?–—(]\s*(?:an? |authors?['’]?s? )?(?:reply|comment|response|rejoinder|addendum"
    r"|letter to the editor)\)?\.?$"
    r"|^[^\"“‘«]{0,60}\b(?:to|on|of|about|regarding|re):? ?[\"“‘«].{12}"
)
