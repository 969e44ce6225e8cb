"""The language codes of published models that transformers' package lacks."""

# What MADLAD-400's vocabulary has as "<2...>".
MADLAD_LANGUAGES = """
abt ace ace_Arab acf ada adh ady af agr ahk ak akb alt alz am amu an ang ann ape ar arn
ary arz as av awa ay az az_RU ba ban bar bas bbc bci be ber ber_Latn bew bg bg_Latn bgp
bho bi bik bim bjn bjn_Arab bm bn bn_Latn bo bqc br bru brx bs bts btx bua bug bum bus
bzj ca cab cac cak cbk cce ce ceb cfm ch chk chm chr ckb cnh co cr_Latn crh crh_Latn
crs cs ctd_Latn ctu cuk cv cy da de din dje djk dln doi dov dtp dv dwr dyu dz ee el
el_Latn emp en en_xx_simple enq eo es et eu fa ff ffm fi fil fip fj fo fon fr fr_CA frp
fur fuv fy ga gag gbm gd gl gn gof gom gom_Latn gor grc gsw gu gu_Latn gub guc guh gui
gv gvl gym ha haw he hi hi_Latn hif hil hmn hne ho hr ht hu hui hus hvn hy iba ibb id
ify ig ilo inb io is iso it iu ium izz ja jac jam jiv jv jvn ka kaa kaa_Latn kac kbd
kbp kek kg kha kj kjg kjh kk kl km kmb kmz_Latn kn kn_Latn knj ko koi kos kr kr_Arab
krc kri ks ks_Deva ksd ksw ktu ku kum kv kw kwi ky la laj lb lg lhu li lij lmo ln lo
lrc lt ltg lu lus lv mad mag mai mak mam mas maz mbt mdf meo meu mfe mg mgh mh mi min
miq mk mkn ml ml_Latn mn mni mps mqy mr mrj mrw ms ms_Arab ms_Arab_BN msb msi msm mt
mwl my myv nan_Latn_TW ndc_ZW nds nds_NL ne new ngu nhe nia nij niq nl nn nnb no noa
nog nr nso nus nut nv ny nyu nzi oc oj om or os otq pa pag pap pau pck pis pl pon ppk
prs ps pt qu qub quc quf quh qup quy qvc qvi qvz qxr raj rcf rki rm rmc rn ro rom ru
ru_Latn rw rwo sa sah sat_Latn sc scn sd sda se seh sg sh shn shp si sja sk skr sl sm
smt sn so spp sq sr srm srn ss st stq su sus suz sv sw sxn syr szl ta ta_Latn tab taj
taq taq_Tfng tbz tca tcy tdx te te_Latn teo tet tg th ti tiv tk tks tlh tll tly_IR tn
to toj tr trp ts tsc tsg tt tuc tvl twu tyv tyz tzh tzj tzm tzo ubu udm ug uk ur uz ve
vec vi wa wal war wo wuu xal xh yap yi yo yua zap zh zh_Hant zh_Latn zne zu zza
"""
MADLAD_OTHERS = """
CA IR NL RU ZW Arab Armn Beng Cans Cher Cyrl Deva Ethi Geor Grek Gujr Guru Hans Hant
Hebr Jpan Khmr Knda Kore Latn Mlym Mymr Orya Taml Telu Tfng Thaa Thai Tibt
back_translated mass translate transliterate zxx_xx_dtynoise
"""

# The members of OPUS-MT's groups. A model into a group has a tag for each.
OPUS_GROUPS = {
    "ROMANCE": """fr fr_BE fr_CA fr_FR wa frp oc ca rm lld fur lij lmo es es_AR es_CL
        es_CO es_CR es_DO es_EC es_ES es_GT es_HN es_MX es_NI es_PA es_PE es_PR es_SV
        es_UY es_VE pt pt_br pt_BR pt_PT gl lad an mwl it it_IT co nap scn vec sc ro
        la""",
    "CELTIC": "ga cy br gd kw gv",
    "NORTH_EU": "de nl fy af da fo is no nb nn sv",
    "SCANDINAVIA": "da fo is no nb nn sv",
    "SAMI": "se sma smj smn sms",
    "aav": "hoc hoc_Latn kha khm khm_Latn mnw vie vie_Hani",
    "afa": """acm afb amh apc ara arq ary arz hau_Latn heb kab mlt rif_Latn shy_Latn som
        thv tir""",
    "alv": """ewe fuc fuv ibo kin lin lug nya run sag sna swh toi_Latn tso umb wol xho
        yor zul""",
    "art": """afh_Latn avk_Latn dws_Latn epo ido ido_Latn ile_Latn ina_Latn jbo jbo_Cyrl
        jbo_Latn ldn_Latn lfn_Cyrl lfn_Latn nov_Latn qya qya_Latn sjn_Latn tlh_Latn tzl
        tzl_Latn vol_Latn""",
    "bat": "lit lav prg_Latn ltg sgs",
    "bnt": "kin lin lug nya run sna swh toi_Latn tso umb xho zul",
    "cau": "abk kat che ady",
    "cel": "gla gle bre cor glv cym",
    "cpf": "gcf_Latn hat mfe",
    "cpp": "zsm_Latn ind pap min tmw_Latn max_Latn zlm_Latn",
    "dra": "tam kan mal tel",
    "fiu": """est fin fkv_Latn hun izh kpv krl liv_Latn mdf mhr myv sma sme udm vep
        vro""",
    "gem": """afr ang_Latn dan deu eng enm_Latn fao frr fry gos got_Goth gsw isl ksh ltz
        nds nld nno nob nob_Hebr non_Latn pdc sco stq swe swg yid""",
    "gmq": "dan nob nob_Hebr swe isl nno non_Latn fao",
    "grk": "grc_Grek ell",
    "hbs": "hrv srp_Cyrl bos_Latn srp_Latn",
    "iir": """asm awa ben bho gom guj hif_Latn hin jdt_Cyrl kur_Arab kur_Latn mai mar
        npi ori oss pan_Guru pes pes_Latn pes_Thaa pnb pus rom san_Deva sin snd_Arab
        tgk_Cyrl tly_Latn urd zza""",
    "itc": """arg ast bjn cat cos egl ext fra frm_Latn gcf_Latn glg hat ind ita lad
        lad_Latn lat_Grek lat_Latn lij lld_Latn lmo max_Latn mfe min mwl oci pap pcd pms
        por roh ron scn spa srd tmw_Latn vec wln zlm_Latn zsm_Latn""",
    "phi": "ilo akl_Latn war hil pag ceb",
    "pqe": "fij gil haw mah mri nau niu rap smo tah ton tvl",
    "sem": "acm afb amh apc ara arq ary arz heb mlt tir",
    "sla": """bel bel_Latn bos_Latn bul bul_Latn ces csb_Latn dsb hrv hsb mkd orv_Cyrl
        pol rue rus slv srp_Cyrl srp_Latn ukr""",
    "taw": "lao tha",
    "trk": """aze_Latn bak chv crh crh_Latn kaz_Cyrl kaz_Latn kir_Cyrl kjh kum ota_Arab
        ota_Latn sah tat tat_Arab tat_Latn tuk tuk_Latn tur tyv uig_Arab uig_Cyrl
        uzb_Cyrl uzb_Latn""",
    "zho": """cjy_Hans cjy_Hant cmn cmn_Hans cmn_Hant gan lzh lzh_Hans nan wuu yue
        yue_Hans yue_Hant""",
    "zle": "bel orv_Cyrl bel_Latn rus ukr rue",
    "zls": "bos_Latn bul bul_Latn hrv mkd slv srp_Cyrl srp_Latn",
    "zlw": "csb_Latn dsb hsb pol ces",
}
